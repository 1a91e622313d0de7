import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkReply, defineTask } from "../../src/index.ts";
import { readReply } from "../../src/validation/reader/read-reply.ts";
import { shapeOf } from "../../src/validation/shape.ts";
import { parseLines } from "../helpers/fixtures.ts";

const task = defineTask({ name: "read", model: () => "", prompt: "-", schemaFrom: "schema" });
const casesIn = (name) =>
  parseLines(readFileSync(new URL(`../cases/${name}`, import.meta.url), "utf8"));

test.each([...casesIn("replies.jsonl"), ...casesIn("more-replies.jsonl")])(
  "$id",
  async ({ schema, reply, finishReason, expect: wanted }) => {
    const checked = await checkReply(task, reply, { input: { schema }, finishReason });
    const seen = checked.ok ? { value: checked.value } : { code: checked.error.code };
    const anyError = { code: expect.any(String) };
    expect(seen).toEqual("reject" in wanted ? anyError : wanted);
  },
);

const ANY = shapeOf(true);
const SCORE = shapeOf({ properties: { score: {} } });
const plain = (value) => JSON.parse(JSON.stringify(value));

test("says what it recovered", () => {
  const { recovered } = readReply(
    "<think>hm</think>Here:\n```json\n{'score': True, // yes\n}\n```",
    SCORE,
  );
  expect(recovered).toEqual([
    "think_block",
    "fence",
    "prose",
    "single_quotes",
    "python_literal",
    "comment",
    "trailing_comma",
  ]);
});

describe("any JSON value", () => {
  const awkward = fc.string({
    unit: fc.constantFrom(..."{}[]\"'\\,: \n#/*`“”a", "```", "</think>", "<think>", "True"),
  });
  const values = fc
    .oneof(
      fc.jsonValue({ stringUnit: "binary" }),
      fc.array(awkward),
      fc.dictionary(awkward, awkward),
      awkward,
    )
    .map(plain);
  const spaced = (value) => JSON.stringify(value, null, 2);
  const python = (value) => {
    if (typeof value === "string")
      return `'${JSON.stringify(value).slice(1, -1).replaceAll("'", "\\'")}'`;
    if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
    if (value === null || typeof value !== "object")
      return { true: "True", false: "False", null: "None" }[value] ?? String(value);
    return `{${Object.entries(value)
      .map((entry) => entry.map(python).join(": "))
      .join(", ")}}`;
  };
  const writers = fc.constantFrom(
    JSON.stringify,
    spaced,
    python,
    (value) => spaced(value).replaceAll(/\n(\s*[\]}])/g, ",\n$1"),
    (value) => spaced(value).replaceAll("\n", " // a note\n"),
    (value) =>
      JSON.stringify(value).replaceAll(/\\(.)/g, (whole, char) => (char === "n" ? "\n" : whole)),
  );
  const anywhere = [
    (json) => json,
    (json) => `\ufeff ${json}\n`,
    (json) => `\`\`\`json\n${json}\n\`\`\``,
    (json) => `<think>{"score": 0}?</think>\n${json}`,
  ];
  const inProse = [
    (json) => `Sure {ok}, it's: ${json} See [1].`,
    (json) => `{"other": 1} ${json} ${json}`,
  ];
  const holds = (property) => fc.assert(property, { seed: 2, numRuns: 1500 });

  test("reads back equal, however it is written and wrapped", () =>
    holds(
      fc.property(values, writers, fc.constantFrom(...anywhere), (value, write, wrap) => {
        expect(readReply(wrap(write(value)), ANY).value).toEqual(value);
      }),
    ));

  test("reads back equal from prose, inside an object with the schema's keys", () =>
    holds(
      fc.property(values, writers, fc.constantFrom(...inProse), (score, write, wrap) => {
        expect(readReply(wrap(write({ score })), SCORE).value).toEqual({ score });
      }),
    ));

  test("is rejected when cut anywhere inside", () =>
    holds(
      fc.property(
        values,
        writers,
        fc.nat(),
        fc.constantFrom(ANY, SCORE, shapeOf({ type: "array" })),
        fc.constantFrom("", "Here: ", "```json\n"),
        (inner, write, at, shape, lead) => {
          for (const value of [
            { score: inner },
            [inner, { score: 1 }, inner],
            { all: [{ score: 1 }, inner] },
            ...(lead === "Here: " ? [] : [JSON.stringify(inner)]),
          ]) {
            const json = write(value);
            const cut = lead + json.slice(0, 1 + (at % (json.length - 1)));
            expect({ cut, ok: readReply(cut, shape, "stop").ok }).toEqual({ cut, ok: false });
          }
        },
      ),
    ));

  test("never makes the reader throw, whatever is spliced into it", () =>
    holds(
      fc.property(values, awkward, fc.nat(), (value, junk, at) => {
        const json = JSON.stringify(value);
        const reading = readReply(
          json.slice(0, at % json.length) + junk + json.slice(at % json.length),
          ANY,
        );
        expect(reading.ok || reading.error.code).toBeTruthy();
      }),
    ));
});

test("__proto__ is a key like any other", () => {
  const { value } = readReply('{"__proto__": {"polluted": true}, "score": 1}', SCORE);
  expect(Object.keys(value)).toEqual(["__proto__", "score"]);
  expect([value.polluted, {}.polluted]).toEqual([undefined, undefined]);
});

test("refuses what is past the stated limits, and nothing short of them", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(readReply(nested(100), ANY).ok).toBe(true);
  expect(readReply(nested(101), ANY).error.code).toBe("too_deep");
  expect(readReply("[".repeat(1_000_000), SCORE).error.code).toBe("too_deep");
  expect(readReply(`"${"x".repeat(2 ** 20 - 2)}"`, ANY).ok).toBe(true);
  expect(readReply(`"${"x".repeat(2 ** 20)}"`, ANY).error.code).toBe("too_large");
});
