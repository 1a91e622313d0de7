import fc from "fast-check";
import { expect, test } from "vitest";
import { outcomeSchema } from "../../src/contract/outcome.ts";
import { defineTask, JobRejected, succeeded } from "../../src/index.ts";
import { createTestClient, elapse, scriptedModel } from "../../src/testing/index.ts";
import { evalJob, FORBIDDEN, job, MALFORMED, VALID } from "../helpers/eval-job.ts";

const DEADLINE = 10_000;
const texts = fc.constantFrom(
  VALID,
  VALID,
  job("dev", 1),
  job("dev", 2),
  MALFORMED,
  MALFORMED,
  FORBIDDEN,
  "no",
  '{"split": "d',
);
// Whole seconds, so that many timelines end exactly at the deadline.
const wait = fc.constantFrom(0, 0, 0, 1000, 2000, 3000, 5000, 10_000, 11_000);
const answer = fc.oneof(
  { weight: 5, arbitrary: fc.record({ after: wait, text: texts }) },
  {
    weight: 3,
    arbitrary: fc.record({
      after: wait,
      toolCalls: texts.map((text) => [{ name: "dispatch_job", arguments: text }]),
    }),
  },
  { weight: 2, arbitrary: fc.record({ after: wait, http: fc.constantFrom(429, 500, 503, 401) }) },
);
const timeline = fc.record({
  answers: fc.array(answer, { minLength: 16, maxLength: 16 }),
  sends: fc.array(fc.record({ after: wait, end: fc.constantFrom("ok", "ok", "lost", "refused") }), {
    minLength: 8,
    maxLength: 8,
  }),
  limits: fc.record({
    maxAttempts: fc.integer({ min: 1, max: 4 }),
    maxDispatches: fc.nat(3),
    maxTransportRetries: fc.nat(3),
  }),
  dispatch: fc.boolean(),
  deduplicates: fc.boolean(),
});

test("no timeline breaks a limit, accepts late or changes a stop", async () => {
  const ends = new Set();
  const holds = async ({ answers, sends, limits, dispatch, deduplicates }) => {
    const model = scriptedModel(answers);
    const seen = [];
    const send = async (value, { key }) => {
      const { after, end } = sends[seen.length];
      seen.push({ key, value, end, after });
      await elapse(after);
      if (end !== "ok") throw end === "lost" ? new Error("lost") : new JobRejected("refused");
    };
    const task = defineTask(
      evalJob({ model, limits, scheduler: { send, deduplicates, offerTool: true } }),
    );
    const handle = await createTestClient().start(task, { dispatch });
    const outcome = await handle.result();
    outcomeSchema.parse(outcome);
    ends.add(outcome.reason ?? outcome.status);

    // Judged from the scripts' own times, not from the run's clock.
    const scripted = [...answers.slice(0, model.requests.length), ...seen].reduce(
      (sum, { after }) => sum + after,
      0,
    );
    const keys = [...new Set(seen.map(({ key }) => key))];
    const repeats =
      model.requests.length -
      new Set(model.requests.map(({ key }) => key)).size +
      seen.length -
      keys.length;
    const mayExist = seen.some(({ end }) => end !== "refused");
    expect(succeeded(outcome) && Math.max(scripted, outcome.elapsedMs) >= DEADLINE).toBe(false);
    expect("value" in outcome).toBe(succeeded(outcome));
    expect(outcome.attempts).toBeLessThanOrEqual(limits.maxAttempts);
    expect(keys.length).toBeLessThanOrEqual(limits.maxDispatches);
    expect(repeats).toBeLessThanOrEqual(limits.maxTransportRetries);
    expect(deduplicates || seen.length === keys.length).toBe(true);
    expect(model.requests).toHaveLength(outcome.usage.modelCalls);
    expect(outcome.dispatches.map(({ key }) => key)).toEqual(keys);
    expect(
      seen.every(({ value }) => value.split === "dev" && Number.isInteger(value.num_samples)),
    ).toBe(true);
    expect(mayExist && /No job/.test(outcome.nextAction)).toBe(false);

    await handle.cancel();
    await new Promise(setImmediate);
    expect(await handle.result()).toEqual(outcome);
    expect(model.requests).toHaveLength(outcome.usage.modelCalls);
  };
  await fc.assert(fc.asyncProperty(timeline, holds), { seed: 1, numRuns: 1500 });
  expect(ends).toEqual(
    new Set([
      "accepted_draft",
      "dispatched",
      "deadline",
      "attempts",
      "external_work",
      "policy",
      "transport",
      "model_rejected",
      "scheduler",
    ]),
  );
});
