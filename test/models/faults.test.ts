import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { toModel } from "../../src/models/callable.ts";
import { isCutOff } from "../../src/models/finish-reasons.ts";
import { model } from "../helpers/fixtures.ts";
import { ask } from "./ask.ts";
import { KEYS } from "./provider-rules.ts";

beforeAll(() => Object.entries(KEYS).forEach(([name, key]) => vi.stubEnv(name, key)));

const failing = (http, message, more, headers) => ({
  http,
  headers,
  body: { error: { message, ...more } },
});
const schemaOf = (field) => ({ type: "object", properties: { [field]: { type: "string" } } });
const schema = schemaOf("a");
const tools = ["grade", "skip"].map((name) => ({
  name,
  description: "",
  parameters: { ...schema, required: ["a"] },
}));
const kept = (spec) => toModel(spec, { deadlineMs: 60_000 });

describe.each(["openai-compatible", "groq"])("through %s", (provider) => {
  const answerTo = async (answer, changes) =>
    ask({ ...(await model([answer])).model, provider }, changes);

  test.each([
    ["content_flagged", failing(403, "Input was flagged", { metadata: { reasons: ["hate"] } })],
    ["content_flagged", failing(400, "The prompt was filtered", { code: "content_filter" })],
    ["rate_limited", failing(402, "Credit is held", {}, { "retry-after": "2" })],
    ["quota_spent", failing(402, "No credit")],
    ["quota_spent", failing(429, "Exceeded", { details: [{ quotaId: "RequestsPerDay" }] })],
    ["unauthorized", failing(400, "API key not valid. Please pass a valid API key.")],
    ["bad_request", failing(422, "A field is wrong", { input: "insufficient_quota" })],
    ["rate_limited", { streamError: { error: { message: "Slow down", code: 429 } } }],
    ["interrupted", { reply: "{", streamError: { error: { message: "Upstream fell over" } } }],
  ])("%s keeps the provider's words: %j", async (code, answer) => {
    const { message } = (answer.body ?? answer.streamError).error;
    expect(await answerTo(answer)).toMatchObject({
      code,
      message: expect.stringContaining(message),
    });
  });

  test("a refused key is not repeated", async () => {
    const { message } = await answerTo(failing(401, "Incorrect key: abc12345****wxyz0. See docs."));
    expect(message).toBe("HTTP 401: Incorrect key: [redacted]. See docs.");
  });

  test("a wait that is only in the words is kept", async () => {
    expect((await answerTo(failing(429, "Please try again in 1.5s."))).retryAfterMs).toBe(1500);
  });

  test.each(["error", "insufficient_system_resource"])("%s interrupts", async (finishReason) => {
    expect(await answerTo({ reply: "8", finishReason })).toMatchObject({
      code: "interrupted",
      usage: { outputTokens: 20 },
    });
  });

  test.each(['<function=grade>{"a": 1}</function>', '{"name": "grade", "arguments":{"a": 1}}'])(
    "Groq's refusal of the call %s is that call",
    async (text) => {
      const error = { message: "Failed", code: "tool_use_failed", failed_generation: text };
      for (const answer of [{ http: 400, body: { error } }, { streamError: { error } }]) {
        const { toolCalls } = await answerTo(answer, { tools });
        expect(toolCalls).toEqual([{ name: "grade", arguments: '{"a": 1}' }]);
      }
    },
  );

  test("a dropped setting is reported once", async () => {
    const callable = kept({ ...(await model(() => "{}")).model, provider });
    expect((await ask(callable, { topK: 5 })).warnings).toEqual([expect.stringMatching(/topK/)]);
    expect((await ask(callable, { topK: 5 })).warnings).toBeUndefined();
  });
});

test("a clean stop has many names, and nothing else is one", () => {
  expect([undefined, "STOP", "end_turn", "eos", "tool_calls"].filter(isCutOff)).toEqual([]);
  const others = ["MAX_TOKENS", "pause_turn", "repetition", "other", "runaway", "error"];
  expect(others.filter(isCutOff)).toEqual(others);
});

describe("a refused feature", () => {
  const forced = { tools, toolChoice: { name: "grade" } };
  test.each([
    ["schema", { schema }, "response_format", "This response_format type is unavailable now"],
    ["toolChoice", forced, "tool_choice", "This model does not support this tool_choice"],
    ["stream", {}, "stream_options", "Unrecognized request argument supplied: stream_options"],
    ["strictTools", { tools }, "strict", "tools.0.function.strict: Extra inputs are not permitted"],
  ])("%s is left out from then on, under another key", async (refused, changes, field, words) => {
    const server = await model(({ raw }) => (raw.includes(field) ? failing(400, words) : "{}"));
    const callable = kept(server.model);
    expect(await ask(callable, changes)).toMatchObject({ code: "feature_refused", refused });
    const done = { text: "{}", without: [refused] };
    expect(await ask(callable, changes)).toMatchObject(done);
    expect(await ask(server.model, { ...changes, without: [refused] })).toMatchObject(done);
    const [first, second, third] = server.requests.map(({ key }) => key);
    expect([first === second, second === third]).toEqual([false, true]);
  });

  test("is never one that the request did not have", async () => {
    const words = "response_format, tool_choice and stream are not supported";
    const server = await model(() => failing(400, words));
    const changes = { watch: undefined, schema: { type: "array" } };
    expect((await ask(server.model, changes)).code).toBe("bad_request");
  });

  test.each([
    ["one schema", { schema }, "Invalid schema for response_format: 'a' is not supported"],
    [
      "a schema beside tools",
      { schema: schemaOf("b"), tools },
      "json mode is not allowed with tools",
    ],
  ])("that is %s leaves the grammar on for other requests", async (_what, changes, words) => {
    const server = await model([failing(400, words), "{}", "{}"]);
    const callable = kept(server.model);
    expect((await ask(callable, changes)).refused).toBe("schema");
    expect((await ask(callable, structuredClone(changes))).without).toEqual(["schema"]);
    await ask(callable, { schema: schemaOf("b") });
    expect(server.requests[2].body).toHaveProperty("response_format");
  });

  test.each([
    ["gpt-5.6", "/v1/responses", failing(404, "Not Found"), "/v1/chat/completions"],
    ["alias", "/v1/chat/completions", failing(400, "Tools need /v1/responses."), "/v1/responses"],
  ])("may be one of OpenAI's APIs: %s at %s", async (name, first, refusal, second) => {
    const server = await model([refusal, "{}"]);
    const callable = kept({ ...server.model, provider: "openai", name });
    expect((await ask(callable, { tools })).code).toBe("feature_refused");
    expect((await ask(callable, { tools })).text).toBe("{}");
    expect(server.requests.map(({ url }) => url)).toEqual([first, second]);
  });
});

describe("a model object", () => {
  test("under its own name is not asked for strict mode with an optional field", async () => {
    const server = await model(["{}"]);
    await ask(createOpenAI({ name: "mine", baseURL: server.baseUrl }).chat("m"), { schema });
    expect(server.requests[0].body.response_format.json_schema.strict).toBe(false);
  });

  test.each([undefined, () => Promise.reject(new Error("Not implemented"))])(
    "needs only doGenerate",
    async (doStream) => {
      const doGenerate = async () => ({
        content: [{ type: "text", text: "{}" }],
        finishReason: "stop",
        usage: { inputTokens: 3, outputTokens: 1 },
      });
      const own = { specificationVersion: "v2", provider: "p", modelId: "m", doGenerate, doStream };
      expect(await ask(own)).toMatchObject({ text: "{}", usage: { inputTokens: 3 } });
    },
  );

  test("that hides its fetch learns that its server does not stream", async () => {
    const server = await model(() => ({ reply: "{}", ignoreStream: true }));
    const inner = createOpenAICompatible({ name: "own", baseURL: server.baseUrl })("m");
    const callable = kept({
      specificationVersion: "v3",
      provider: "own",
      modelId: "m",
      doGenerate: (options) => inner.doGenerate(options),
      doStream: (options) => inner.doStream(options),
    });
    expect((await ask(callable)).refused).toBe("stream");
    expect((await ask(callable)).text).toBe("{}");
  });
});

describe("Ollama", () => {
  const words = (count) => ({ role: "user", content: "word ".repeat(count) });
  const chat = (count) => [words(count), { role: "assistant", content: "ok" }, words(2)];

  async function codeFor(messages, counted, { context, rendered, fingerprint = "fp_ollama" }) {
    const server = await model(({ url, body }) => {
      const models = [{ name: "mock:latest", context_length: context }];
      if (url === "/api/ps") return context ? { http: 200, body: { models } } : { http: 404 };
      if (body._debug_render_only)
        return { http: 200, body: { _debug_info: { rendered_template: rendered } } };
      return { reply: "{}", usage: [counted, 5], extra: { system_fingerprint: fingerprint } };
    });
    const answers = [server.model, { ...server.model, provider: "openai" }].map((each) =>
      ask(each, { messages }),
    );
    return (await Promise.all(answers)).map(({ code }) => code);
  }

  test.each([
    ["the start of a prompt", [words(700)], 512, { context: 512 }],
    ["the prompt as the reply grew", [words(480)], 510, { context: 512 }],
    ["a long message", chat(700), 18, { context: 512 }],
    ["one old message of many", chat(400), 505, { context: 512, rendered: "ok word word" }],
    ["a prompt, behind a proxy", [words(9000)], 4096, {}],
    ["a message, behind a proxy", chat(9000), 18, {}],
  ])("is found to have dropped %s", async (_what, messages, counted, ollama) => {
    expect(await codeFor(messages, counted, ollama)).toEqual(Array(2).fill("context_overflow"));
  });

  test.each([
    ["a chat that just fits", chat(400), 440, { context: 512, rendered: "word ".repeat(402) }],
    ["a cached prompt", chat(300), 3, { context: 4096 }],
    ["another server's low count", chat(9000), 100, { fingerprint: "b9222" }],
    ["a constant count", [words(9000)], 100, {}],
  ])("is not suspected for %s", async (_what, messages, counted, ollama) => {
    expect(await codeFor(messages, counted, ollama)).toEqual([undefined, undefined]);
  });
});
