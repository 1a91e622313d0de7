import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { model } from "../helpers/fixtures.ts";

const named = (name, script) =>
  Object.defineProperty(scriptedModel(script), "name", { value: name });
const down = (http = 503, headers?) => Array(9).fill({ http, headers });
const run = (changes) => createTestClient().run(defineTask(evalJob(changes)));
const callsOf = ({ steps }) => steps.map((step) => step.model).join(" ");

describe("a fallback", () => {
  test.each([
    ["is down, keeping one retry for it", down(), "main main spare"],
    ["rejects the call", down(401), "main spare"],
    [
      "asks for a wait that the deadline cannot spare",
      down(429, { "retry-after": "9" }),
      "main spare",
    ],
  ])("takes over when the model %s", async (_why, script, calls) => {
    const outcome = await run({ model: named("main", script), fallback: named("spare", [VALID]) });
    expect([outcome.status, outcome.attempts, callsOf(outcome)]).toEqual([
      "accepted_draft",
      1,
      calls,
    ]);
  });

  test("is not called for an invalid reply, or after one passing fault", async () => {
    const main = named("main", [{ http: 503 }, MALFORMED, VALID]);
    expect(callsOf(await run({ model: main, fallback: named("spare", []) }))).toBe(
      "main main main",
    );
  });

  test("stays on for the repair, under a key of its own", async () => {
    const [main, spare] = [named("main", down(401)), named("spare", [MALFORMED, VALID])];
    expect(callsOf(await run({ model: main, fallback: spare }))).toBe("main spare spare");
    expect(spare.requests[0].key).not.toBe(main.requests[0].key);
  });

  test("never multiplies the retries", () =>
    fc.assert(
      fc.asyncProperty(fc.nat(4), fc.nat(3), async (maxTransportRetries, spares) => {
        const models = Array.from({ length: spares + 1 }, (_, at) => named(`m${at}`, down()));
        const limits = { maxTransportRetries, deadline: "10m" };
        const outcome = await run({ model: models[0], fallback: models.slice(1), limits });
        const calls = 1 + Math.max(maxTransportRetries, spares);
        expect(outcome).toMatchObject({ reason: "transport", usage: { modelCalls: calls } });
        expect(models.flatMap(({ requests }) => requests)).toHaveLength(calls);
      }),
      { seed: 1, numRuns: 25 },
    ));

  test("is not sent the key of the model before it", async () => {
    process.env.MAIN_KEY = "only-for-the-first";
    const [main, spare] = await Promise.all([model(down(401)), model([VALID])]);
    await run({ model: { ...main.model, apiKeyEnv: "MAIN_KEY" }, fallback: spare.model });
    delete process.env.MAIN_KEY;
    expect([main, spare].map(({ requests }) => requests[0].headers.authorization)).toEqual([
      "Bearer only-for-the-first",
      undefined,
    ]);
  });
});

test("a repair model answers every attempt after the first, and has the fallback behind it", async () => {
  const outcome = await run({
    model: named("small", [MALFORMED]),
    repairModel: named("large", [MALFORMED, { http: 404 }]),
    fallback: named("spare", [VALID]),
    limits: { maxAttempts: 3 },
  });
  expect([outcome.status, callsOf(outcome)]).toEqual(["accepted_draft", "small large large spare"]);
});

describe("cost", () => {
  const price = { input: 2, output: 10 };

  test("sums each call at its own model's price", async () => {
    const server = await model([MALFORMED, VALID]);
    const { usage } = await run({
      model: { ...server.model, price },
      repairModel: { ...server.model, price: { input: 20, output: 100 } },
    });
    expect(usage.cost).toBeCloseTo(0.0004 + 0.004, 10);
  });

  test.each([
    ["no price", {}, [VALID]],
    ["no usage", { price }, [{ reply: VALID, usage: null }]],
    ["only lost calls", { price }, Array(3).fill({ reset: true })],
  ])("is null, not 0, with %s", async (_what, priced, script) => {
    const server = await model(script);
    expect((await run({ model: { ...server.model, ...priced } })).usage.cost).toBeNull();
  });

  test("cannot be limited without a price for every model", async () => {
    const server = await model([]);
    const limits = { maxCost: 1 };
    const outcome = await run({
      model: { ...server.model, price },
      fallback: server.model,
      limits,
    });
    expect(outcome).toMatchObject({
      reason: "task_error",
      message: expect.stringContaining("price"),
    });
    expect(server.requests).toEqual([]);
  });

  test("reserves a thinking budget that comes on top of the output cap", async () => {
    const server = await model([VALID]);
    const outcome = await run({
      model: { ...server.model, price },
      providerOptions: { anthropic: { thinking: { type: "enabled", budgetTokens: 2000 } } },
      limits: { maxCost: 0.02 },
    });
    expect([outcome.reason, server.requests]).toEqual(["external_work", []]);
  });

  test("never passes maxCost, however much of its cap each reply uses", async () => {
    let share;
    const server = await model(({ body, raw }) => ({
      reply: MALFORMED,
      usage: [Math.ceil(raw.length / 5), Math.ceil(body.max_tokens * share)],
    }));
    const stops = new Set();
    const dollars = fc.integer({ min: 1, max: 300 }).map((each) => each / 10);
    await fc.assert(
      fc.asyncProperty(
        dollars,
        dollars,
        fc.nat(300),
        fc.nat(10),
        async (input, output, limit, tenths) => {
          share = tenths / 10;
          const maxCost = limit / 5000;
          const outcome = await run({
            model: { ...server.model, price: { input, output } },
            repairModel: { ...server.model, price: { input: input * 3, output: output * 3 } },
            limits: { maxCost, maxAttempts: 4 },
          });
          expect(outcome.usage.cost).toBeLessThanOrEqual(maxCost);
          stops.add(outcome.reason);
        },
      ),
      { seed: 1, numRuns: 60 },
    );
    expect(stops).toEqual(new Set(["external_work", "attempts"]));
  });
});
