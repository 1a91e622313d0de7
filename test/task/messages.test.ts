import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";

const PICTURE = `data:image/png;base64,${"iVBORw0K".repeat(1_500_000)}`;

async function run(messages, input?, changes?) {
  const model = scriptedModel([MALFORMED, VALID]);
  const task = defineTask(evalJob({ model, prompt: undefined, messages, ...changes }));
  const outcome = await createTestClient().run(task, { input });
  return { outcome, sent: model.requests.map((request) => request.messages.slice(1)) };
}

const user = (...content) => [{ role: "user", content }];

test("a picture from the input goes with the first request and its repair, and is not counted as text", async () => {
  const { outcome, sent } = await run(
    user(
      { type: "text", text: "Grade {{input.name}}" },
      { type: "image", image: "{{input.picture}}" },
    ),
    { name: "Ada", picture: PICTURE },
    { limits: { maxTokens: 100_000 } },
  );
  expect(outcome.status).toBe("accepted_draft");
  for (const [{ content }] of sent)
    expect([content[0].text, content[1].image === PICTURE]).toEqual(["Grade Ada", true]);
});

test("parts that are only text are text, and bytes are base64", async () => {
  const file = { type: "file", data: Buffer.from("%PDF"), mediaType: "application/pdf" };
  expect((await run(user({ type: "text", text: "Hi" }))).sent[0][0].content).toBe("Hi");
  expect((await run(() => user(file))).sent[0][0].content).toEqual([{ ...file, data: "JVBERg==" }]);
});

const ask = { role: "user", content: "Look up {{this}}." };
const ids = { toolCallId: "c1", toolName: "find" };
const HISTORY = [
  ask,
  { role: "assistant", content: [{ type: "tool-call", ...ids, input: { q: 1 } }] },
  {
    role: "tool",
    content: [{ type: "tool-result", ...ids, output: { type: "text", value: "7" } }],
  },
];
const IN_OPENAI_FORM = [
  ask,
  {
    role: "assistant",
    content: null,
    tool_calls: [{ id: "c1", type: "function", function: { name: "find", arguments: '{"q": 1}' } }],
  },
  { role: "tool", tool_call_id: "c1", content: "7" },
];

test.each([
  ["the AI SDK's form", HISTORY],
  ["OpenAI's form", IN_OPENAI_FORM],
  ["a spreadsheet's cell", JSON.stringify(HISTORY)],
])("a history in %s comes whole from the input, and is never a template", async (_form, chat) => {
  expect((await run("{{input.chat}}", { chat })).sent[0]).toEqual(HISTORY);
});

test.each([
  [[{ role: "robot", content: "Hi" }], "role"],
  [user({ type: "video" }), "type"],
  [[{ role: "system", content: [{ type: "image", image: "x" }] }], "takes text parts"],
  ["Hi", "expected array"],
])("the history %j fails before any call", async (chat, says) => {
  expect((await run("{{input.chat}}", { chat })).outcome).toMatchObject({
    reason: "task_error",
    message: expect.stringContaining(says),
    usage: { modelCalls: 0 },
  });
});
