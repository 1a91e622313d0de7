import { expect, test } from "vitest";
import { z } from "zod";
import { checkReply, defineTask } from "../../src/index.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";

const tools = [
  { name: "weather", parameters: z.object({ city: z.string(), days: z.int().default(1) }) },
  {
    name: "add",
    parameters: { type: "object", properties: { a: { type: "number" } }, required: ["a"] },
  },
];
const call = (name, args) => ({
  name,
  arguments: typeof args === "string" ? args : JSON.stringify(args),
});
const calls = (...toolCalls) => ({ toolCalls });
const [WEATHER, ADD] = [call("weather", { city: "Oslo" }), call("add", { a: 1 })];
const BOTH = [
  { name: "weather", arguments: { city: "Oslo", days: 1 } },
  { name: "add", arguments: { a: 1 } },
];

async function run(script, changes?, request?) {
  const model = scriptedModel(script);
  const task = defineTask({ name: "agent", model, prompt: "Help.", tools, ...changes });
  return { outcome: await createTestClient().run(task, request), requests: model.requests };
}

test("parallel calls are each checked against their own tool's schema", async () => {
  const { outcome, requests } = await run([calls(WEATHER, ADD)]);
  expect(outcome.value).toEqual({ toolCalls: BOTH, text: null });
  expect(requests[0]).toMatchObject({ messages: [{ role: "user" }], schema: undefined });
});

test.each([
  ["number_type", "/toolCalls/1/arguments/a", call("add", { a: "1" })],
  ["json_invalid", "/toolCalls/1/arguments/a", call("add", '{"a": one}')],
  ["tool_unknown", "/toolCalls/1/name", call("sum", { a: 1 })],
])(
  "%s earns a repair, which may make all the calls or only that one",
  async (code, path, wrong) => {
    for (const again of [calls(WEATHER, ADD), calls(ADD)]) {
      const { outcome } = await run([calls(WEATHER, wrong), again]);
      expect(outcome).toMatchObject({ value: { toolCalls: BOTH }, lastError: { code, path } });
    }
  },
);

test.each([
  ["auto", "Hello.", undefined],
  ["none", "Hello.", undefined],
  ["none", calls(ADD), "tool_not_allowed"],
  ["required", "Hello.", "tool_required"],
  [{ name: "add" }, calls(WEATHER), "tool_not_allowed"],
  [{ name: "add" }, calls(ADD), undefined],
  ["auto", " ", "empty"],
  ["auto", { ...calls(ADD), finishReason: "length" }, "truncated"],
])("under the choice %j, %j has the error %s", async (toolChoice, reply, code) => {
  const { outcome, requests } = await run([reply], { toolChoice, limits: { maxAttempts: 1 } });
  expect([outcome.lastError?.code, requests[0].toolChoice]).toEqual([code, toolChoice]);
});

test("one call at a time can be asked for", async () => {
  const { outcome } = await run([calls(WEATHER, ADD), calls(ADD)], { parallelToolCalls: false });
  expect(outcome).toMatchObject({
    value: { toolCalls: [BOTH[1]] },
    lastError: { code: "ambiguous" },
  });
});

test("with a schema too, text must hold a value of it", async () => {
  const schema = z.object({ done: z.boolean() });
  const { outcome } = await run(["Done!", '{"done": true}'], { schema });
  expect(outcome).toMatchObject({ value: { toolCalls: [], value: { done: true } }, attempts: 2 });
});

test("the policy sees a call whose neighbour cannot be read", async () => {
  const policy = [{ code: "no_sums", path: "/toolCalls/*/name", allow: { not: { const: "add" } } }];
  expect((await run([calls(call("weather", "{"), ADD)], { policy })).outcome.reason).toBe("policy");
});

test("an agent's own calls are a draft", async () => {
  const draft = { toolCalls: [{ name: "add", arguments: { a: "1" } }] };
  const { outcome } = await run([calls(ADD)], {}, { draft });
  expect(outcome).toMatchObject({ value: { toolCalls: [BOTH[1]] }, usage: { modelCalls: 1 } });
});

test.each([
  [{ tools: [tools[0], tools[0]] }, "two are named"],
  [{ toolChoice: { name: "sum" } }, "not among them"],
  [{ answerTool: "go" }, "not both"],
])("%j is refused", async (changes, says) => {
  await expect(run([], changes)).rejects.toThrow(says);
});

test("a saved reply whose calls are text is judged as a run judges it", async () => {
  const text = '<tool_call>{"name": "add", "arguments": {"a": "1"}}</tool_call>';
  const task = defineTask({ name: "agent", model: () => text, prompt: "Help.", tools });
  const { lastError } = await createTestClient().run(task);
  expect(lastError.code).toBe("number_type");
  expect((await checkReply(task, text)).error).toEqual(lastError);
});

test.each([
  ["/toolCalls/*/arguments/dayz", "/toolCalls/*/arguments/days"],
  ["/toolCalls/*/days", "/toolCalls/*/arguments/days"],
  ["/toolCalls/0/argument/days", "/toolCalls/0/arguments/days"],
  ["/toolCalls/arguments/days", "/toolCalls/*/arguments/days"],
  ["/value/lines/*/prize", "/value/lines/*/price"],
])("a policy on %s would never apply, so it is refused", (path, meant) => {
  const schema = z.object({ lines: z.array(z.object({ price: z.number() })) });
  const withRuleOn = (at) => () =>
    defineTask({
      name: "agent",
      model: () => "",
      prompt: "Help.",
      tools,
      schema,
      policy: [{ code: "no", path: at, allow: false }],
    });
  expect(withRuleOn(path)).toThrow(`did you mean ${meant}?`);
  expect(withRuleOn(meant)).not.toThrow();
  expect(withRuleOn("/toolCalls/*/arguments/sudo")).not.toThrow();
});
