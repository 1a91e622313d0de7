import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { defineTask } from "../../src/index.ts";
import { nativeSchema } from "../../src/models/native-schema.ts";
import { createTestClient } from "../../src/testing/index.ts";
import { evalJob, job, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { model } from "../helpers/fixtures.ts";

const NAMES = { openai: "gpt-4.1", anthropic: "claude-sonnet-4-5", "openai-compatible": "mock" };
const PROVIDERS = Object.keys(NAMES);

beforeAll(() => {
  vi.stubEnv("OPENAI_API_KEY", "openai-key");
  vi.stubEnv("ANTHROPIC_API_KEY", "anthropic-key");
});

async function run(provider, script, changes) {
  const server = await model(script);
  const task = defineTask(
    evalJob({ model: { provider, name: NAMES[provider], baseUrl: server.baseUrl }, ...changes }),
  );
  return { outcome: await createTestClient().run(task), requests: server.requests };
}

test.each(PROVIDERS)(
  "%s repairs a reply, with its usage counted and a key on each request",
  async (provider) => {
    const { outcome, requests } = await run(provider, [MALFORMED, VALID], {
      system: "Be brief.",
      maxOutputTokens: 99,
      temperature: 0.5,
    });
    expect(outcome).toMatchObject({
      status: "accepted_draft",
      usage: { modelCalls: 2, inputTokens: 200, outputTokens: 40, unmeteredCalls: 0 },
    });
    expect(requests.map(({ headers }) => headers["idempotency-key"])).toEqual([
      '"test-1/turn-1"',
      '"test-1/turn-2"',
    ]);
    expect(requests[0].body).toMatchObject({ max_tokens: 99, temperature: 0.5 });
    expect(requests[0].raw).toContain("Be brief.");
  },
);

test("a local server is not sent the OpenAI key", async () => {
  expect((await run("openai-compatible", [VALID])).requests[0].headers).not.toHaveProperty(
    "authorization",
  );
});

test("an AI SDK model object works as it is", async () => {
  const server = await model([VALID]);
  const own = createOpenAICompatible({ name: "own", baseURL: server.baseUrl })("mock");
  expect((await createTestClient().run(defineTask(evalJob({ model: own })))).status).toBe(
    "accepted_draft",
  );
});

describe.each(PROVIDERS)("an error from %s", (provider) => {
  const failing = (http, error) => ({
    http,
    body: { type: "error", error: { type: "error", message: "no", ...error } },
  });
  test.each([
    ["rate_limited", 3, failing(429, { code: "rate_limit_exceeded" })],
    ["server_error", 3, failing(529)],
    ["server_error", 3, { http: 502, body: "<html>Bad gateway</html>" }],
    ["connection_lost", 3, { reset: true }],
    ["connection_lost", 3, { http: 200, body: '{"choices": [' }],
    ["quota_spent", 1, failing(429, { type: "insufficient_quota" })],
    ["quota_spent", 1, failing(429, { code: "project_spend_limit_exceeded" })],
    ["quota_spent", 1, failing(429, { details: { error_code: "enforced_spend_limit_reached" } })],
    ["context_overflow", 1, failing(429, { message: "Request too large for gpt-4.1" })],
    ["context_overflow", 1, failing(400, { code: "context_length_exceeded" })],
    [
      "context_overflow",
      1,
      { http: 400, body: { object: "error", message: "This model's maximum context length is 8" } },
    ],
    ["bad_request", 1, failing(500, { message: "Failed to parse tool call arguments as JSON" })],
    ["bad_request", 1, failing(501)],
    ["model_missing", 1, failing(404)],
    ["unauthorized", 1, failing(403)],
  ])("is %s, after %i requests: %j", async (code, count, answer) => {
    const { outcome, requests } = await run(provider, () => answer);
    expect([outcome.reason, outcome.steps[0].errors[0].code, requests.length]).toEqual([
      count === 1 ? "model_rejected" : "transport",
      code,
      count,
    ]);
  });
});

test("a server that is not there costs nothing", async () => {
  const server = await model([]);
  server.close();
  const outcome = await createTestClient().run(defineTask(evalJob({ model: server.model })));
  expect(outcome).toMatchObject({
    reason: "transport",
    usage: { modelCalls: 3, unmeteredCalls: 0 },
  });
});

const call = (args) => ({ name: "answer", arguments: args });

test.each([
  ["openai", "empty", { reply: null }],
  ["openai", "refusal", { message: { refusal: "I cannot." } }],
  ["openai", "truncated", { reply: '{"split": "dev", "num_samples": 50', finishReason: "length" }],
  ["openai", "ambiguous", { toolCalls: [call(VALID), call(job("dev", 1))] }],
  ["openai", "json_invalid", { toolCalls: [call('{"split": dev}')] }],
  ["openai-compatible", "empty", { message: { reasoning_content: VALID } }],
  ["openai-compatible", "truncated", { message: { reasoning: VALID }, finishReason: "length" }],
  ["openai", "ambiguous", { reply: job("dev", 1), toolCalls: [call(VALID)] }],
  ["anthropic", "truncated", { toolCalls: [call(JSON.parse(VALID))], finishReason: "max_tokens" }],
  ["anthropic", "number_inexact", { toolCalls: [call({ split: "dev", num_samples: 2 ** 53 })] }],
  ["anthropic", "empty", { reply: " " }],
  ["anthropic", "refusal", { finishReason: "refusal" }],
  ["anthropic", "truncated", { reply: "{", finishReason: "model_context_window_exceeded" }],
  ["anthropic", "int_type", { toolCalls: [call(JSON.parse(MALFORMED))], finishReason: "tool_use" }],
])(
  "%s: %s earns a repair request of plain, alternating, non-empty turns",
  async (provider, code, answer) => {
    const { outcome, requests } = await run(provider, [answer, VALID], { repair: "regenerate" });
    expect(outcome).toMatchObject({ status: "accepted_draft", lastError: { code } });
    const turns = requests[1].body.messages.filter(({ role }) => role !== "system");
    expect(turns.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
    for (const { content } of turns) expect(content[0].text ?? content).toMatch(/\S/);
    expect(requests[1].raw).not.toMatch(/"tool_(calls|use)"/);
  },
);

test("the same tool call twice is one answer", async () => {
  expect(
    (await run("openai", [{ toolCalls: [call(VALID), call(` ${VALID}`)] }])).outcome.attempts,
  ).toBe(1);
});

test.each([
  ["is read as one", "", "accepted_draft"],
  ["is not, where a sentence only quotes it", "You could write ", "repair_exhausted"],
])("a tool call that a server returns as text %s", async (_what, lead, status) => {
  const reply = `${lead}<tool_call>{"name": "submit", "arguments": ${VALID}}</tool_call>`;
  expect(
    (await run("openai-compatible", () => reply, { answerTool: "submit" })).outcome.status,
  ).toBe(status);
});

test("missing usage is unknown, not zero", async () => {
  expect(
    (await run("openai-compatible", [{ reply: VALID, usage: null }])).outcome.usage.unmeteredCalls,
  ).toBe(1);
});

describe("native structured output", () => {
  const n = { type: "integer", minimum: 1, multipleOf: 2, "x-note": 1 };
  const schema = {
    type: "object",
    properties: { n: { $ref: "#/$defs/n" } },
    required: ["n"],
    $defs: { n },
  };
  const closed = (reduced) => ({
    type: "object",
    properties: { n: reduced },
    required: ["n"],
    additionalProperties: false,
  });

  test("gives OpenAI a strict schema, and still checks the full one", async () => {
    const { outcome, requests } = await run("openai", ['{"n": 3}', '{"n": 4}'], { schema });
    expect(requests[0].body.response_format.json_schema).toMatchObject({
      strict: true,
      schema: closed({ type: "integer", minimum: 1 }),
    });
    expect(outcome.lastError.code).toBe("multiple_of");
  });

  test("gives Anthropic no bounds", async () => {
    const { requests } = await run("anthropic", ['{"n": 4}'], { schema });
    expect(requests[0].body.output_config.format.schema).toEqual(closed({ type: "integer" }));
  });

  test("can be turned off", async () => {
    expect(
      (await run("openai", [VALID], { structuredOutput: false })).requests[0].body,
    ).not.toHaveProperty("response_format");
  });

  test.each([
    ["an optional field", { ...schema, required: [] }, false, true],
    [
      "a free-form object",
      { type: "object", properties: { n: { type: "object" } }, required: ["n"] },
      false,
      undefined,
    ],
    [
      "recursion",
      { type: "object", properties: { n: { $ref: "#" } }, required: ["n"] },
      false,
      undefined,
    ],
    ["a list at the root", { type: "array" }, undefined, undefined],
    ["a union at the root", { anyOf: [schema] }, undefined, undefined],
  ])("is loosened or left out for %s", (_what, awkward, openai, anthropic) => {
    expect([
      nativeSchema(awkward, "openai")?.strict,
      nativeSchema(awkward, "anthropic")?.strict,
    ]).toEqual([openai, anthropic]);
  });
});

test("a call outlasts fetch's own timeout when its deadline does, and other requests keep theirs", async () => {
  const before = getGlobalDispatcher();
  onTestFinished(() => setGlobalDispatcher(before));
  // The same timeout that is 300 s by default.
  const impatient = new Agent({ headersTimeout: 100 });
  setGlobalDispatcher(impatient);
  const slow = () => ({ after: 2500, reply: VALID });
  const { outcome } = await run("openai-compatible", slow, { limits: { deadline: "400s" } });
  expect(outcome).toMatchObject({ status: "accepted_draft", usage: { modelCalls: 1 } });
  expect(getGlobalDispatcher()).toBe(impatient);
  await expect(fetch((await model(slow)).baseUrl)).rejects.toMatchObject({
    cause: { code: "UND_ERR_HEADERS_TIMEOUT" },
  });
});
