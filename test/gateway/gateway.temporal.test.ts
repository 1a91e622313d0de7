// The gateway over real HTTP, in this process. One client and one mock serve the whole file.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startGateway } from "../../src/gateway/server.ts";
import { gatewayTask } from "../../src/gateway/task.ts";
import { createClient } from "../../src/index.ts";
import { connection, unique } from "../helpers/fixtures.ts";
import { ASK, chat, CITY, FOR_CITY, KEY, RIGHT, WRONG } from "../helpers/gateway.ts";
import { modelServer, promptOf } from "../helpers/servers.ts";

let mock, parts, gateway, script;

beforeAll(async () => {
  process.env.UPSTREAM_KEY = "the-providers-key";
  mock = await modelServer((_request, index) => script[index]);
  const upstream = { ...mock.model, name: "usual", apiKeyEnv: "UPSTREAM_KEY" };
  const task = gatewayTask({ name: "gateway", upstream, maxOutputTokens: 900 });
  const runner = await createClient({ connection: connection(), tasks: [task] });
  parts = { runner, task, upstream, key: KEY, host: "127.0.0.1", port: 0, maxInFlight: 100 };
  gateway = await startGateway(parts);
});

afterAll(async () => {
  await gateway.stop();
  await parts.runner.close();
  mock.close();
});

function answering(...answers) {
  script = answers;
  mock.requests.length = 0;
  return (body, init) => chat(gateway.url, body, init);
}

async function anotherGateway(changes) {
  const another = await startGateway({ ...parts, ...changes });
  onTestFinished(() => another.stop());
  return another;
}

function held(answer) {
  let release;
  return [new Promise((resolve) => (release = () => resolve(answer))), () => release()];
}

const untilCalled = () => expect.poll(() => mock.requests.length).toBe(1);
const messageOf = ({ json }) => json.choices[0].message;
const tool = (name, parameters) => ({ type: "function", function: { name, parameters } });
const calling = (...calls) => ({
  toolCalls: calls.map(([name, args]) => ({ name, arguments: args })),
});
const WITH_TOOLS = { ...ASK, tools: [tool("save", CITY), tool("now", {})] };
const callsIn = (answer) =>
  messageOf(answer).tool_calls.map((call) => Object.values(call.function));

describe("an answer", () => {
  test("holds the valid value, the outcome and the usage of every call", async () => {
    const { status, json } = await answering(WRONG, `\`\`\`json\n${RIGHT}\n\`\`\``)(FOR_CITY);
    expect(status).toBe(200);
    expect(json).toMatchObject({
      id: json.mendloop.operation,
      object: "chat.completion",
      model: "small",
      choices: [{ message: { role: "assistant", content: RIGHT }, finish_reason: "stop" }],
      usage: { prompt_tokens: 200, completion_tokens: 40, total_tokens: 240 },
      mendloop: { status: "accepted_draft", attempts: 2 },
    });
  });

  test("to json_object is an object", async () => {
    const ask = answering("No JSON here.", '{"a": 1}');
    const answer = await ask({ ...ASK, response_format: { type: "json_object" } });
    expect(messageOf(answer).content).toBe('{"a":1}');
  });

  test("to a plain chat is the model's own text, after any transport fault", async () => {
    const ask = answering({ http: 500 }, { reply: " It is {not JSON", finishReason: "length" });
    expect((await ask(ASK)).json.choices).toMatchObject([
      { message: { content: " It is {not JSON" }, finish_reason: "length" },
    ]);
    expect(mock.requests[1].body.messages).toEqual(ASK.messages);
  });

  test.each([
    [422, "repair_exhausted", "attempts", [WRONG, WRONG]],
    [424, "failed", "model_rejected", [{ http: 401 }]],
    [424, "failed", "transport", [{ http: 429, headers: { "retry-after": "3600" } }]],
  ])("is %i for %s/%s, also to a stream", async (code, type, reason, answers) => {
    const { status, json } = await answering(...answers)({ ...FOR_CITY, stream: true });
    expect(status).toBe(code);
    expect(json.error).toEqual({
      type,
      code: reason,
      message: json.mendloop.nextAction,
      param: null,
    });
    expect(Object.keys(json)).toEqual(["error", "usage", "mendloop"]);
  });

  test("is not one that clients retry when the run is lost after a call", async () => {
    const id = unique("lost");
    const pending = answering({ hang: true })(ASK, { headers: { "idempotency-key": id } });
    await untilCalled();
    await parts.runner.temporal.workflow.getHandle(id).terminate();
    expect(await pending).toMatchObject({ status: 424, json: { error: { code: "no_outcome" } } });
  });

  test("as a stream holds only the valid value, and the usage where it is asked for", async () => {
    const body = { ...FOR_CITY, stream: true, stream_options: { include_usage: true } };
    const { text, headers } = await answering(WRONG, RIGHT)(body);
    const data = Array.from(text.matchAll(/^data: (.*)\n\n/gm), ([, json]) => json);
    expect(headers.get("content-type")).toContain("text/event-stream");
    expect(data.pop()).toBe("[DONE]");
    expect(data.map((json) => JSON.parse(json))).toMatchObject([
      { object: "chat.completion.chunk", choices: [{ delta: { content: RIGHT } }] },
      { choices: [{ finish_reason: "stop" }] },
      { choices: [], usage: { total_tokens: 240 }, mendloop: { attempts: 2 } },
    ]);
  });
});

describe("tool calls", () => {
  test("are each repaired, and get distinct ids", async () => {
    const ask = answering(calling(["now", "{}"], ["save", WRONG]), calling(["save", RIGHT]));
    const answer = await ask(WITH_TOOLS);
    expect(callsIn(answer)).toEqual([
      ["now", "{}"],
      ["save", RIGHT],
    ]);
    expect(new Set(messageOf(answer).tool_calls.map(({ id }) => id.length > 0 && id)).size).toBe(2);
    expect(answer.json.choices[0].finish_reason).toBe("tool_calls");
  });

  const named = { type: "function", function: { name: "save" } };
  const allowed = { type: "allowed_tools", allowed_tools: { mode: "auto", tools: [named] } };
  test.each([
    ["tool_unknown", {}, calling(["store", RIGHT])],
    ["tool_required", { tool_choice: "required" }, "I would rather not."],
    ["tool_not_allowed", { tool_choice: named }, calling(["now", "{}"])],
    ["tool_unknown", { tool_choice: allowed }, calling(["now", "{}"])],
    ["ambiguous", { parallel_tool_calls: false }, calling(["now", "{}"], ["save", RIGHT])],
  ])("earn a repair for %s under %j", async (code, fields, first) => {
    const answer = await answering(first, calling(["save", RIGHT]))({ ...WITH_TOOLS, ...fields });
    expect([answer.json.mendloop.lastError.code, callsIn(answer)]).toEqual([
      code,
      [["save", RIGHT]],
    ]);
  });

  test("may give way to text, which a response_format still holds", async () => {
    expect(messageOf(await answering("Hello.")(WITH_TOOLS)).content).toBe("Hello.");
    const answer = await answering(WRONG, RIGHT)({ ...WITH_TOOLS, ...FOR_CITY });
    expect(messageOf(answer)).toEqual({ role: "assistant", content: RIGHT, refusal: null });
  });
});

describe("a request", () => {
  test("reaches the model with its history, images and settings, under the provider's key", async () => {
    const picture = { url: `data:image/png;base64,${"A".repeat(200_000)}` };
    const call = { id: "c1", type: "function", function: { name: "now", arguments: "{}" } };
    const messages = [
      { role: "system", content: "Keep {{input.model}} and {% raw %} as they are." },
      {
        role: "user",
        content: [
          { type: "text", text: "When?" },
          { type: "image_url", image_url: picture },
        ],
      },
      { role: "assistant", tool_calls: [call] },
      { role: "tool", tool_call_id: "c1", content: "noon" },
    ];
    const settings = {
      temperature: 0,
      top_p: 0.5,
      seed: 7,
      presence_penalty: 1,
      top_k: 5,
      reasoning_effort: "low",
    };
    const idle = { n: 1, logprobs: false, user: "u", metadata: {}, store: false, audio: null };
    const body = {
      ...WITH_TOOLS,
      messages,
      ...settings,
      ...idle,
      stop: "END",
      max_completion_tokens: 50,
    };
    expect((await answering("At noon.")(body)).status).toBe(200);
    expect(mock.requests).toMatchObject([
      {
        headers: { authorization: "Bearer the-providers-key" },
        body: { model: "small", messages, ...settings, stop: ["END"], max_tokens: 50 },
      },
    ]);
  });

  test("gets the gateway's model if it names none, and cannot raise the cap on a reply", async () => {
    await answering("Yes.")({ messages: ASK.messages, max_tokens: 5000 });
    expect(mock.requests[0].body).toMatchObject({ model: "usual", max_tokens: 900 });
  });

  test("may lower the limits with a header, and never raise them", async () => {
    const headers = { "mendloop-limits": "maxAttempts=1, deadline=50s, maxTransportRetries=9" };
    expect((await answering(WRONG)(FOR_CITY, { headers })).json.mendloop).toMatchObject({
      reason: "attempts",
      limits: { maxAttempts: 1, deadline: 50_000, maxTransportRetries: 2 },
    });
  });

  test("may hand in a draft with the errors that its own validator found", async () => {
    const mendloop = { draft: { name: "Olso", population: 1 }, draftErrors: ["No such city."] };
    expect(messageOf(await answering(RIGHT)({ ...FOR_CITY, mendloop })).content).toBe(RIGHT);
    expect(mock.requests.map(promptOf)).toEqual([expect.stringContaining("No such city.")]);
  });

  const format = (schema) => ({
    response_format: { type: "json_schema", json_schema: { schema } },
  });
  test.each([
    [{ n: 2 }, "n"],
    [{ logprobs: true }, "logprobs"],
    [{ functions: [] }, "functions"],
    [{ modalities: ["audio"] }, "modalities"],
    [{ base_url: "elsewhere" }, "base_url"],
    [{ constructor: 1 }, "constructor"],
    [{ temperature: "hot" }, "temperature"],
    [{ messages: undefined }, "messages"],
    [{ messages: [{ role: "wizard", content: "" }] }, "messages"],
    [{ tools: [{ type: "custom" }] }, "tools"],
    [{ tools: [tool("a"), tool("a")] }, "tools"],
    [{ tools: [tool("a", { type: "thing" })] }, "tools"],
    [{ tool_choice: "required" }, "tools"],
    [format({ $ref: "#/nowhere" }), "response_format"],
    [{ mendloop: { draftErrors: ["Wrong."] } }, "mendloop"],
    [{ mendloop: { dispatch: true } }, "mendloop"],
    [{}, "Mendloop-Limits", { "mendloop-limits": "attempts=1" }],
    [{}, "Idempotency-Key", { "idempotency-key": '""' }],
  ])("with %j is refused for its %s, before any call", async (fields, param, headers = {}) => {
    const { status, json } = await answering()({ ...ASK, ...fields }, { headers });
    expect([status, mock.requests]).toEqual([400, []]);
    expect(json.error).toMatchObject({
      type: "invalid_request_error",
      param,
      message: expect.stringContaining(param),
    });
  });

  const large = JSON.stringify({ ...ASK, user: "x".repeat(21 * 1024 * 1024) });
  const deep = `{"messages": ${"[".repeat(50_000)}${"]".repeat(50_000)}}`;
  test.each([
    [400, "invalid_json", () => "{", {}],
    [400, "invalid_json", () => "[]", {}],
    [400, "invalid_value", () => deep, {}],
    [401, "invalid_api_key", () => ASK, { authorization: "" }],
    [401, "invalid_api_key", () => ASK, { authorization: `Bearer ${KEY}x` }],
    [413, "request_too_large", () => large, {}],
    [413, "request_too_large", () => new Blob([large]).stream(), {}],
  ])("that cannot be read gets %i %s", async (status, code, body, headers) => {
    expect(await answering()(body(), { headers })).toMatchObject({
      status,
      json: { error: { code } },
    });
  });

  test("for another path gets a 404 in the same form", async () => {
    const { status, json } = await chat(`${gateway.url}/v1`, ASK);
    expect([status, json.error.code]).toEqual([404, "unknown_url"]);
  });
});

test("the models are the provider's, after the gateway's own", async () => {
  const ids = async () => {
    const headers = { authorization: `Bearer ${KEY}` };
    const { data } = await (await fetch(`${gateway.url}/models`, { headers })).json();
    return data.map(({ id }) => id);
  };
  answering({ http: 200, body: { data: [{ id: "large" }] } }, { http: 404 });
  expect([await ids(), await ids()]).toEqual([["usual", "large"], ["usual"]]);
  expect(mock.requests[0]).toMatchObject({
    url: "/v1/models",
    headers: { authorization: "Bearer the-providers-key" },
  });
  expect((await fetch(`${gateway.url}/models`)).status).toBe(401);
});

describe("a client that disconnects", () => {
  async function leave(ask, body, headers) {
    const leaving = new AbortController();
    const pending = ask(body, { headers, signal: leaving.signal }).catch(() => {});
    await untilCalled();
    leaving.abort();
    await pending;
  }

  test("cancels its run", async () => {
    await leave(answering({ hang: true }), ASK);
    const [id] = mock.requests[0].key.split("/");
    expect(await parts.runner.handle(id).result()).toMatchObject({ reason: "cancelled" });
    await expect.poll(() => mock.requests[0].aborted).toBe(true);
  });

  test("gets the same run from the same key, and a 400 for another body", async () => {
    const id = unique("key");
    const headers = { "idempotency-key": id };
    const [answer, release] = held('<tool_call>{"name": "now", "arguments": {}}</tool_call>');
    const ask = answering(answer);
    await leave(ask, WITH_TOOLS, headers);
    const again = ask(WITH_TOOLS, { headers });
    release();
    const [first, second] = [
      await again,
      await ask(WITH_TOOLS, { headers: { "idempotency-key": `"${id}"` } }),
    ];
    expect([first.json.id, callsIn(first)]).toEqual([id, [["now", "{}"]]]);
    expect(second.json.choices).toEqual(first.json.choices);
    expect(await ask(ASK, { headers })).toMatchObject({
      status: 400,
      json: { error: { code: "idempotency_key_reused" } },
    });
    expect(mock.requests).toHaveLength(1);
  });
});

test("past its bound on requests in flight it answers 429, until one ends", async () => {
  const { url } = await anotherGateway({ maxInFlight: 1 });
  const [answer, release] = held("First.");
  answering(answer, "Third.");
  const first = chat(url, ASK);
  await untilCalled();
  const second = await chat(url, ASK);
  expect([second.status, second.headers.get("retry-after")]).toEqual([429, "1"]);
  release();
  expect([(await first).status, (await chat(url, ASK)).status]).toEqual([200, 200]);
});

test("a run's input cannot set the address, or steer it with a model's name", () => {
  expect(() => parts.task.forInput({ model: "m", baseUrl: mock.baseUrl })).toThrow("unknown field");
  const google = gatewayTask({
    name: "g",
    upstream: { provider: "google", baseUrl: mock.baseUrl },
  });
  expect(() => google.forInput({ model: "a/../../b", tools: [] })).toThrow(
    "not the name of a model",
  );
  expect(google.forInput({ model: "gemini-2.5-pro", tools: [] }).models[0].name).toBe(
    "gemini-2.5-pro",
  );
});

test("what a model has refused is left out of later requests, whatever their settings", async () => {
  const refusal = { http: 400, body: { error: { message: "response_format is not supported" } } };
  const ask = answering(refusal, RIGHT, RIGHT);
  for (const seed of [1, 2]) await ask({ ...FOR_CITY, model: "without-schemas", seed });
  expect(mock.requests.map(({ body }) => "response_format" in body)).toEqual([true, false, false]);
});
