// Each of these would run for years if it were not bounded, so none needs a stopwatch.
import { expect, test } from "vitest";
import { z } from "zod";
import { checkReply, defineTask } from "../../src/index.ts";
import { nativeSchema } from "../../src/models/native-schema.ts";
import { argumentCheckOf } from "../../src/task/evidence-arguments.ts";

const SLOW = String.raw`^(\w+\s?)*$`;
const SLOW_ON_ANY_ENGINE = String.raw`^(?!x)(\w+\s?)*$`;
const SENTENCE = "The quick brown fox jumps over the lazy dog and then runs away into the forest.";

const taskOf = (fields) => defineTask({ name: "t", model: () => "", prompt: "-", ...fields });
const codeOf = async (task, value) => (await checkReply(task, JSON.stringify(value))).error?.code;

test("a pattern that backtracks still gives the right verdict, both ways", async () => {
  const task = taskOf({ schema: { items: { pattern: `${SLOW}|forest\\.$` } } });
  expect(await codeOf(task, [SENTENCE])).toBeUndefined();
  expect(await codeOf(task, [`${SENTENCE}!`])).toBe("pattern");
  expect(await codeOf(task, ["two\u00a0words"])).toBeUndefined();
});

test("a key is no more trouble than a value", async () => {
  const schema = { patternProperties: { [SLOW]: true }, additionalProperties: false };
  expect(await codeOf(taskOf({ schema }), { [SENTENCE]: 1 })).toBe("extra");
});

test("a check that cannot finish has not passed, even under not, and the next one is unharmed", async () => {
  const schema = {
    items: { $ref: "#/$defs/text" },
    $defs: { text: { not: { pattern: SLOW_ON_ANY_ENGINE } } },
  };
  const task = taskOf({ schema });
  expect(await codeOf(task, [SENTENCE])).toBe("check_unfinished");
  expect(await codeOf(task, ["!"])).toBeUndefined();
  expect(await codeOf(task, ["a"])).toBe("not");
});

test.each(["allOf", "anyOf", "oneOf"])("60 doubling %ss give a verdict", async (keyword) => {
  const $defs = { 0: { type: "integer" } };
  for (let level = 1; level <= 60; level += 1) {
    const below = { $ref: `#/$defs/${level - 1}` };
    $defs[level] = { [keyword]: [below, keyword === "oneOf" ? { not: below, type: [] } : below] };
  }
  const task = taskOf({ schema: { properties: { n: { $ref: "#/$defs/60" } }, $defs } });
  expect(await codeOf(task, { n: 1 })).toBeUndefined();
  expect(await codeOf(task, { n: "1" })).toMatch(/^(int_type|union)$/);
});

test("a schema that doubles by sharing objects, or holds itself, is refused", () => {
  const doubled = Array.from({ length: 60 }).reduce((part) => ({ allOf: [part, part] }), {});
  const looped = { type: "array" };
  looped.items = looped;
  for (const schema of [doubled, looped]) expect(() => taskOf({ schema })).toThrow(/use \$ref/);
});

test("references that go round in a circle pass nothing", async () => {
  expect(await codeOf(taskOf({ schema: { not: { $ref: "#" } } }), {})).toBe("check_unfinished");
});

test("a policy's pattern is bounded, and one that cannot finish is an error", async () => {
  const withPolicy = (pattern) =>
    taskOf({ schema: { type: "array" }, policy: [{ code: "no", path: "/*", allow: { pattern } }] });
  expect(await codeOf(withPolicy(SLOW), [SENTENCE])).toBe("no");
  await expect(codeOf(withPolicy(SLOW_ON_ANY_ENGINE), [SENTENCE])).rejects.toThrow(
    /policy no could not be checked/,
  );
});

test("an evidence action's parameters are bounded, and are checked at definition", () => {
  const action = { name: "look", description: "-", offeredFor: ["x"], run: () => "" };
  const parameters = { properties: { q: { pattern: SLOW } } };
  expect(argumentCheckOf({ ...action, parameters })({ q: SENTENCE })).toMatchObject([
    { code: "pattern", path: "/q" },
  ]);
  const evidence = [{ ...action, parameters: { properties: { q: { pattern: "(" } } } }];
  expect(() => taskOf({ schema: true, evidence })).toThrow(/evidence: .*cannot be read/);
});

test("zod's regex and refinements are bounded", async () => {
  const slow = new RegExp(SLOW);
  const byRegex = taskOf({ schema: z.array(z.string().regex(slow)) });
  expect(await codeOf(byRegex, [SENTENCE])).toBe("pattern");
  expect(await codeOf(byRegex, ["two words"])).toBeUndefined();
  const byRefinement = taskOf({ schema: z.array(z.string().refine((text) => !slow.test(text))) });
  expect(await codeOf(byRefinement, [SENTENCE])).toBe("check_unfinished");
});

test("finds the one repeat in a long list", async () => {
  const rows = Array.from({ length: 60_000 }, (_, id) => ({ id }));
  const checked = await checkReply(
    taskOf({ schema: { uniqueItems: true } }),
    JSON.stringify([...rows, { id: 0 }]),
  );
  expect(checked.error).toMatchObject({ code: "unique_items", path: "/60000" });
});

test("every item of a batch may carry the same slow pattern in a schema of its own", async () => {
  const task = taskOf({ schemaFrom: "schema" });
  for (let item = 0; item < 1000; item += 1) {
    const input = { schema: { title: `${item}`, items: { pattern: SLOW } } };
    const checked = await checkReply(task, JSON.stringify([SENTENCE]), { input });
    expect(checked.error.code).toBe("pattern");
  }
});

test("once zod has stalled, it still decides what its JSON Schema gets wrong", async () => {
  const task = taskOf({ schema: z.array(z.string().regex(/^([a-z]+\s?)*$/i)) });
  expect(await codeOf(task, [SENTENCE.toLowerCase()])).toBe("pattern");
  expect(await codeOf(task, ["Two Words"])).toBeUndefined();
});

test.each(["allOf", "anyOf"])(
  "60 doubling %ss can be reduced, described and searched",
  async (keyword) => {
    const $defs = {
      0: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] },
    };
    for (let level = 1; level <= 60; level += 1) {
      const below = { $ref: `#/$defs/${level - 1}` };
      $defs[level] = { [keyword]: [below, below] };
    }
    const schema = {
      type: "object",
      properties: { a: { $ref: "#/$defs/60" } },
      required: ["a"],
      $defs,
    };
    expect(nativeSchema(schema, "openai").strict).toBe(false);
    const task = taskOf({ schema });
    expect(await codeOf(task, {})).toBe("missing");
    expect(await codeOf(task, { a: { n: 1, arguments: { n: 2 }, name: "f" } })).toBe("wrapped");
  },
);
