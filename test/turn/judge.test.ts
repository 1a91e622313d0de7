import { expect, test } from "vitest";
import { z } from "zod";
import { checkReply, defineTask } from "../../src/index.ts";
import { createTestClient } from "../../src/testing/index.ts";
import { judge } from "../../src/turn/judge.ts";

const schema = { type: "object", properties: { split: { type: "string" } } };
const taskOf = (fields) =>
  defineTask({ name: "t", model: () => "", prompt: "-", schema, ...fields });
const rule = (allow, path = "/split") => ({ code: "heldout", path, allow });
const check = (fields, reply = '{"split": "test"}') => checkReply(taskOf(fields), reply);

test("awaits what allow returns", async () => {
  const policy = [rule(async (split) => split === "dev")];
  expect(await check({ policy })).toMatchObject({ forbidden: true, error: { code: "heldout" } });
  expect(await check({ policy }, '{"split": "dev"}')).toMatchObject({ ok: true });
});

test.each([["no"], [1], [undefined], [null], [{}], [[]], [Promise.resolve("false")]])(
  "allow may not return %j",
  async (result) => {
    await expect(check({ policy: [rule(() => result)] })).rejects.toThrow(/true or false/);
  },
);

test.each([[true], [false], [""], ["no"], [0], [{}], [[]], [{ code: 1 }], [{ ok: false }]])(
  "a policy function may not return %j, whether or not the value fits the schema",
  async (result) => {
    for (const reply of ['{"split": "test"}', '{"split": 1}'])
      await expect(check({ policy: async () => result }, reply)).rejects.toThrow(/policy returns/);
  },
);

test("a policy that returns a boolean fails the run, and nothing is sent", async () => {
  const sent = [];
  const task = taskOf({
    model: () => '{"split": "test"}',
    policy: ({ split }) => split === "dev",
    limits: { maxDispatches: 1 },
    scheduler: (job) => void sent.push(job),
  });
  const outcome = await createTestClient().run(task, { input: "Go.", dispatch: true });
  expect(outcome).toMatchObject({ status: "failed", reason: "task_error" });
  expect(sent).toEqual([]);
});

const prefixPolicy = ({ split }) => (split.startsWith("dev") ? undefined : { code: "heldout" });

test("a policy that throws on a malformed value leaves it to the schema", async () => {
  expect((await check({ policy: prefixPolicy }, '{"split": 1}')).error.code).toBe("string_type");
});

test("a policy that throws before the schema has not passed, though it would after", async () => {
  const coercing = z.object({ split: z.string().catch("dev") });
  await expect(
    check({ schema: coercing, policy: prefixPolicy }, '{"split": ["test"]}'),
  ).rejects.toThrow(/startsWith/);
});

test("a reply is not accepted while it holds a value that the policy could not check", async () => {
  const value = { split: "dev" };
  const reading = { ok: true, value, candidates: [value], recovered: [] };
  const task = taskOf({ policy: prefixPolicy });
  const beside = (other) => judge(reading, "", { task, schema: task.schemaFor() }, [other]);
  expect(await beside({ split: "dev2" })).toMatchObject({ kind: "valid" });
  expect(await beside({ split: ["test"] })).toMatchObject({ errors: [{ code: "ambiguous" }] });
});

test("a rule that throws hides no violation of another element or rule", async () => {
  const throwing = rule((split) => split.startsWith("dev"), "/parts/*");
  expect((await check({ policy: [throwing] }, '{"parts": [1, "test"]}')).error).toMatchObject({
    code: "heldout",
    path: "/parts/1",
  });
  const policy = [throwing, rule({ const: "dev" })];
  expect((await check({ policy }, '{"parts": [1], "split": "test"}')).forbidden).toBe(true);
});

test.each([
  {},
  { description: "dev only" },
  { enmu: ["dev"] },
  { only: "dev" },
  { format: "emial" },
])("refuses the rule that allows %j, which checks nothing", (allow) => {
  expect(() => taskOf({ policy: [rule(allow)] })).toThrow(/policy: .*(every value|nothing)/);
});

test.each([[true], [false], [0], [{}], [{ ok: false }], [{ ok: false, errors: [] }], [[false]]])(
  "a check may not return %j",
  async (result) => {
    await expect(check({ checks: [async () => result] })).rejects.toThrow(/A check returns/);
  },
);

test("awaits the findings in a check's list", async () => {
  const checks = [() => [Promise.resolve("Too few."), { code: "odd", message: "Odd." }]];
  expect((await check({ checks })).errors).toEqual([
    { code: "check", message: "Too few.", path: "" },
    { code: "odd", message: "Odd.", path: "" },
  ]);
});
