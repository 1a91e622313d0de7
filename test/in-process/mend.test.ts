import { getEventListeners } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { mend, UsageError } from "../../src/local.ts";
import { defineTask } from "../../src/task/task.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";
import { model } from "../helpers/fixtures.ts";
import { promptOf } from "../helpers/servers.ts";

const schema = z.object({ city: z.string(), people: z.int() });
const [WRONG, RIGHT] = ['{"city": "Oslo", "people": "many"}', '{"city": "Oslo", "people": 7}'];
const ask = (options) => mend({ schema, prompt: "Oslo?", repair: "regenerate", ...options });

test("it repairs a reply over HTTP, and no two calls share an idempotency key", async () => {
  const server = await model([WRONG, RIGHT, RIGHT]);
  expect(await ask({ model: server.model })).toMatchObject({
    status: "accepted_draft",
    value: { city: "Oslo", people: 7 },
    attempts: 2,
    usage: { modelCalls: 2, inputTokens: 200 },
  });
  await ask({ model: server.model });
  expect(new Set(server.requests.map(({ key }) => key)).size).toBe(3);
});

test("it checks and repairs tool calls", async () => {
  const calling = (args) => ({ toolCalls: [{ name: "census", arguments: args }] });
  const outcome = await mend({
    model: scriptedModel([calling(WRONG), calling(RIGHT)]),
    tools: [{ name: "census", parameters: schema }],
    prompt: "Oslo?",
  });
  expect(outcome.value.toolCalls).toEqual([{ name: "census", arguments: JSON.parse(RIGHT) }]);
});

test("it stops at the deadline and aborts the request", async () => {
  const silent = scriptedModel([{ hang: true }]);
  const outcome = await ask({ model: silent, limits: { deadline: 500 } });
  expect(outcome).toMatchObject({ status: "repair_exhausted", reason: "deadline" });
  expect(outcome.elapsedMs).toBeGreaterThanOrEqual(500);
  expect(silent.requests[0].signal.aborted).toBe(true);
});

test("it waits out a transport fault, and spends no attempt on it", async () => {
  const outcome = await ask({ model: scriptedModel([{ http: 503 }, RIGHT]) });
  expect(outcome).toMatchObject({ attempts: 1, usage: { modelCalls: 2 } });
  expect(outcome.elapsedMs).toBeGreaterThanOrEqual(200);
});

describe.each([
  ["mend", ask],
  [
    "the test client",
    ({ model: given, signal }) =>
      createTestClient().run(defineTask({ name: "t", model: given, schema, prompt: "?" }), {
        signal,
      }),
  ],
])("a signal given to %s", (_name, run) => {
  const CANCELLED = { status: "failed", reason: "cancelled" };

  test("cancels the call in flight", async () => {
    const controller = new AbortController();
    let callSignal;
    const hanging = ({ signal }) => {
      callSignal = signal;
      controller.abort();
      return new Promise(() => {});
    };
    expect(await run({ model: hanging, signal: controller.signal })).toMatchObject(CANCELLED);
    expect(callSignal.aborted).toBe(true);
  });

  test("starts nothing if it is aborted already", async () => {
    const unused = scriptedModel([]);
    expect(await run({ model: unused, signal: AbortSignal.abort() })).toMatchObject(CANCELLED);
    expect(unused.requests).toEqual([]);
  });

  test("gets one listener however many runs share it", async () => {
    const { signal } = new AbortController();
    await Promise.all(Array.from({ length: 12 }, () => run({ model: () => RIGHT, signal })));
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
  });
});

test("with no input, its turns are plain text; with one, they are templates", async () => {
  const server = await model(() => RIGHT);
  const words = "{{input.secret}} {% if %} {input} {prompt} {{";
  const messages = [{ role: "user", content: [{ type: "text", text: words }] }];
  await ask({ model: server.model, system: words, messages, prompt: words });
  await ask({ model: server.model, prompt: "About {{input.city}}", input: { city: words } });
  const [plain, templated] = server.requests.map(promptOf);
  expect(plain.split(words)).toHaveLength(4);
  expect(templated).toContain(`About ${words}`);
});

test("with no input, a grounded string must occur in the prompt", async () => {
  const outcome = await ask({
    model: scriptedModel([RIGHT.replace("Oslo", "Bergen"), RIGHT]),
    grounded: [{ path: "/city" }],
  });
  expect(outcome).toMatchObject({ attempts: 2, lastError: { code: "not_in_source" } });
});

test("a call never gets an earlier call's words, schema, check or key", async () => {
  const server = await model(() => "5");
  const usual = { model: { ...server.model, apiKeyEnv: "MEND_KEY" }, limits: { maxAttempts: 1 } };
  const statusOf = async (options) => (await mend({ ...usual, prompt: "?", ...options })).status;
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("MEND_KEY", "first");
  const changing = { type: "integer", maximum: 9 };
  expect(await statusOf({ schema: changing })).toBe("accepted_draft");
  changing.maximum = 1;
  expect(await statusOf({ schema: changing })).toBe("repair_exhausted");

  const asItWas = { type: "integer", maximum: 9 };
  await statusOf({ schema: asItWas, prompt: "Other words" });
  expect(promptOf(server.requests.at(-1))).toMatch(/"maximum":9.*Other words/s);
  vi.stubEnv("MEND_KEY", "second");
  await statusOf({ schema: asItWas });
  expect(server.requests.at(-1).headers.authorization).toBe("Bearer second");

  const below = (most) => ({ schema: asItWas, checks: [(value) => (value < most ? [] : "No.")] });
  expect([await statusOf(below(9)), await statusOf(below(1))]).toEqual([
    "accepted_draft",
    "repair_exhausted",
  ]);
});

test("a server that refuses schemas is sent none again, though each call makes its own", async () => {
  const refusal = { http: 400, body: { error: { message: "response_format is not supported" } } };
  const server = await model(({ body }) => (body.response_format ? refusal : RIGHT));
  const call = () => ask({ model: { ...server.model }, schema: schema.extend({}) });
  expect([(await call()).usage.modelCalls, (await call()).usage.modelCalls]).toEqual([2, 1]);
});

test("a wrong model name gets advice that names it, and none on an address that is right", async () => {
  const server = await model([{ http: 404, body: { error: { message: "no such model" } } }]);
  expect(await ask({ model: { ...server.model, name: "qwn" } })).toMatchObject({
    message: `HTTP 404: no such model (from ${server.baseUrl}/chat/completions)`,
    nextAction: expect.stringContaining('a model named "qwn"'),
  });
});

test("prose in place of some fields is told which ones were asked for", async () => {
  const server = await model([WRONG, "I cannot say."]);
  const { lastError } = await ask({ model: server.model, repair: "fields" });
  expect(lastError.message).toMatch(/Expected an object with the fields "people"\.$/);
});

test("a schema that holds itself is refused", async () => {
  const endless = { type: "array" };
  endless.items = endless;
  await expect(ask({ model: () => "[]", schema: endless })).rejects.toThrow(UsageError);
});

test("a draft is attempt 1, and the caller's errors earn it a repair", async () => {
  const repairer = scriptedModel([RIGHT]);
  const draft = { city: "Oslo", people: 700 };
  expect(await ask({ model: repairer, draft })).toMatchObject({ value: draft });
  const draftErrors = [{ path: "/people", message: "Count in hundreds of thousands" }];
  expect(await ask({ model: repairer, draft, draftErrors })).toMatchObject({
    value: { people: 7 },
    attempts: 2,
  });
  expect(JSON.stringify(repairer.requests[0].messages)).toContain("hundreds of thousands");
});

test.each([
  [{ scheduler: () => "receipt" }, "use createClient"],
  [{ dispatch: true }, 'unknown field "dispatch"'],
  [{ draftErrors: ["wrong"] }, "needs the draft"],
  [{ prompt: undefined }, "add prompt or messages"],
  [{ prompt: "" }, "prompt: is empty"],
  [{ schema: undefined }, "schema: is missing"],
  [{ messages: [{ role: "wizard", content: "" }] }, "messages: 0.role"],
  [{ signal: "stop" }, "give an AbortSignal"],
  [{ limits: { maxCost: 1 } }, "needs a price"],
  [{ model: { provider: "openai", name: "any", apiKeyEnv: "NOT_SET" } }, "NOT_SET is not set"],
])("it refuses %o", async (options, message) => {
  const refusal = await ask({ model: () => RIGHT, ...options }).catch((error) => error);
  expect(refusal).toBeInstanceOf(UsageError);
  expect(refusal.message).toContain(message);
});
