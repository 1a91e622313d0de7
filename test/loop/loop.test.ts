import { describe, expect, test } from "vitest";
import { z } from "zod";
import { outcomeSchema } from "../../src/contract/outcome.ts";
import { defineTask, JobRejected } from "../../src/index.ts";
import { createTestClient, elapse, scriptedModel } from "../../src/testing/index.ts";
import { evalJob, FORBIDDEN, job, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { observed, TIMELINES, toolCallsOf } from "../helpers/timelines.ts";

async function run(script, changes, request) {
  const model = scriptedModel(script);
  const outcome = await createTestClient().run(defineTask(evalJob({ model, ...changes })), request);
  outcomeSchema.parse(outcome);
  return {
    outcome,
    requests: model.requests,
    texts: model.requests.map(({ messages }) =>
      messages.map(({ content }) => content as string).join("\n"),
    ),
  };
}

const asksFor = (text) => ({ toolCalls: [{ name: "dispatch_job", arguments: text }] });

test.each(TIMELINES)(
  "$name",
  async ({
    model,
    scheduler = [],
    limits,
    offerTool,
    deduplicates,
    dispatch,
    draft,
    expect: wanted,
  }) => {
    let sends = 0;
    const send = async () => {
      const { hang, reset } = scheduler[sends++] ?? {};
      if (hang) await elapse(Infinity);
      if (reset) throw new Error("socket hang up");
    };
    const script = model.map((answer) => ({
      ...answer,
      after: (answer.after ?? 0) * 1000,
      text: answer.reply,
      toolCalls: toolCallsOf(answer),
    }));
    const changes = {
      limits: { ...limits, deadline: (limits?.deadline ?? 10) * 1000 },
      scheduler: { send, offerTool, deduplicates },
    };
    const { outcome, requests } = await run(script, changes, { dispatch, draft });
    expect(observed(outcome, requests.length, sends)).toEqual(wanted);
  },
);

describe("the clock", () => {
  test("accepts a millisecond before the deadline", async () => {
    expect((await run([{ after: 9999, text: VALID }])).outcome.status).toBe("accepted_draft");
  });

  test("drops an answer at exactly the deadline, and keeps its usage", async () => {
    const { outcome } = await run([
      { after: "10s", text: VALID, usage: { inputTokens: 7, outputTokens: 3 } },
    ]);
    expect(outcome).toMatchObject({
      reason: "deadline",
      usage: { inputTokens: 7, unmeteredCalls: 0 },
      steps: [{ dropped: true }],
    });
    expect(outcome).not.toHaveProperty("value");
  });

  test("never lets a late error become the last one", async () => {
    const { outcome } = await run([MALFORMED, { after: "10s", text: FORBIDDEN }]);
    expect(outcome).toMatchObject({
      reason: "deadline",
      lastError: { code: "int_type" },
      lastReply: MALFORMED,
    });
  });

  test("counts the time that validation takes", async () => {
    expect(
      (await run([{ after: "6s", text: VALID }], { checks: [() => elapse("6s")] })).outcome.reason,
    ).toBe("deadline");
  });

  test("aborts a call that never answers", async () => {
    const { outcome, requests } = await run([{ hang: true }]);
    expect(outcome).toMatchObject({
      elapsedMs: 10_000,
      usage: { modelCalls: 1, unmeteredCalls: 1 },
    });
    expect(requests[0].signal.aborted).toBe(true);
  });

  test("takes the time of a draft off the deadline", async () => {
    const { outcome } = await run(
      [{ after: "4s", text: VALID }],
      {},
      { draft: MALFORMED, draftOrigin: { elapsedMs: 7000 } },
    );
    expect(outcome.reason).toBe("deadline");
  });
});

describe("policy", () => {
  test.each([
    ["one of two answers", `${VALID} or ${FORBIDDEN}`],
    ["a value beside a cut-off one", `${FORBIDDEN} {"split": "de`],
    ["the second of a repeated key", '{"split": "dev", "num_samples": 1, "split": "test"}'],
    ["the first of a repeated key", '{"split": "test", "num_samples": 1, "split": "dev"}'],
    ["a value with a number that cannot be read", '{"split": "test", "num_samples": NaN}'],
    [
      "the text beside a tool call",
      { text: FORBIDDEN, toolCalls: [{ name: "answer", arguments: VALID }] },
    ],
    [
      "one of two tool calls",
      { toolCalls: [VALID, FORBIDDEN].map((text) => ({ name: "answer", arguments: text })) },
    ],
  ])("sees %s", async (_where, answer) => {
    const { outcome } = await run([answer]);
    expect(outcome).toMatchObject({
      reason: "policy",
      nextAction: "Use the dev split.",
    });
  });

  test("sees what a default fills in", async () => {
    const { outcome } = await run(["{}"], {
      schema: z.object({ split: z.string().default("test") }),
    });
    expect(outcome.reason).toBe("policy");
  });

  test("leaves a missing field to the schema, even if the policy trips over it", async () => {
    const policy = (value) => (value.split.startsWith("t") ? { code: "heldout" } : undefined);
    const { outcome } = await run(['{"num_samples": 1}', VALID], { policy });
    expect(outcome).toMatchObject({
      status: "accepted_draft",
      lastError: { code: "missing", path: "/split" },
    });
  });

  test("reaches into lists", async () => {
    const policy = [{ code: "big", path: "/sizes/*", allow: { maximum: 5 } }];
    const { outcome } = await run(['{"sizes": [1, 9]}'], { policy, schema: { type: "object" } });
    expect(outcome.lastError).toMatchObject({ code: "big", path: "/sizes/1" });
  });
});

describe("transport", () => {
  test("repeats the same completion under the same key, after Retry-After", async () => {
    const { outcome, requests, texts } = await run([
      { http: 429, headers: { "retry-after": "3" } },
      MALFORMED,
      VALID,
    ]);
    expect(outcome.steps[1].atMs).toBeGreaterThanOrEqual(3000);
    expect(requests.map(({ key }) => key)).toEqual([
      "test-1/turn-1",
      "test-1/turn-1",
      "test-1/turn-2",
    ]);
    expect(texts[1]).toBe(texts[0]);
  });

  test("fails at once if the wait would outlast the deadline", async () => {
    const { outcome } = await run([MALFORMED, { http: 429, headers: { "retry-after": "30" } }]);
    expect(outcome).toMatchObject({
      reason: "transport",
      elapsedMs: 0,
      lastError: { code: "int_type" },
    });
  });

  test("has one allowance for the whole run", async () => {
    const { outcome } = await run([{ http: 500 }, { http: 500 }, MALFORMED, { http: 500 }]);
    expect(outcome).toMatchObject({ reason: "transport", attempts: 2, usage: { modelCalls: 4 } });
  });
});

describe("the ledger", () => {
  const sending = (send, more) => ({
    limits: { maxDispatches: 2 },
    scheduler: { send, offerTool: true, ...more },
  });

  test("stops before the first call when there is no budget for the dispatch", async () => {
    const { outcome } = await run([], {}, { dispatch: true });
    expect(outcome).toMatchObject({ reason: "external_work", usage: { modelCalls: 0 } });
  });

  test("shows the model its receipt, and does not send the same final value again", async () => {
    const sent = [];
    const script = [asksFor(VALID), '{"num_samples": 500, "split": "dev"}'];
    const { outcome, texts } = await run(
      script,
      sending((value) => `ticket-${sent.push(value)}`),
      { dispatch: true },
    );
    expect(outcome).toMatchObject({
      status: "dispatched",
      attempts: 1,
      dispatches: [{ state: "confirmed", receipt: "ticket-1" }],
    });
    expect(texts[1]).toContain("ticket-1");
    expect(sent).toHaveLength(1);
  });

  test("calls a different final value a draft, and lists the job beside it", async () => {
    const { outcome } = await run(
      [asksFor(VALID), job("dev", 1)],
      sending(() => "ok"),
    );
    expect(outcome).toMatchObject({
      status: "accepted_draft",
      dispatches: [{ state: "confirmed" }],
    });
  });

  test("spends an attempt on a repeated or invalid job", async () => {
    const { outcome } = await run(
      [asksFor(VALID), asksFor(VALID), asksFor(MALFORMED)],
      sending(() => "ok"),
    );
    expect(outcome.steps.map(({ errors }) => errors[0]?.code)).toEqual([
      undefined,
      undefined,
      "repeated_job",
      "int_type",
    ]);
    expect(outcome).toMatchObject({
      reason: "attempts",
      nextAction: expect.stringMatching(/^1 job was dispatched/),
    });
  });

  test("treats the tool as an invalid reply where it is not offered", async () => {
    const { outcome } = await run(
      [asksFor(VALID), VALID],
      sending(() => "ok", { offerTool: false }),
    );
    expect(outcome).toMatchObject({
      attempts: 2,
      lastError: { code: "tool_not_allowed" },
      dispatches: [],
    });
  });

  test("stays unknown when a refusal follows a lost reply", async () => {
    const errors = [new Error("reset"), new JobRejected("no")];
    const { outcome } = await run(
      [VALID],
      sending(() => Promise.reject(errors.shift()), { deduplicates: true }),
      { dispatch: true },
    );
    expect(outcome).toMatchObject({ reason: "scheduler", dispatches: [{ state: "unknown" }] });
    expect(outcome.nextAction).not.toContain("No job");
  });

  test("keeps a receipt that comes at the deadline, and still stops", async () => {
    const { outcome } = await run(
      [VALID],
      sending(() => elapse("10s").then(() => "late")),
      { dispatch: true },
    );
    expect(outcome).toMatchObject({
      reason: "deadline",
      dispatches: [{ state: "confirmed", receipt: "late" }],
    });
  });
});

describe("tokens", () => {
  const usage = { inputTokens: 100, outputTokens: 50 };

  test("refuse a call that cannot fit", async () => {
    const { outcome } = await run([], { limits: { maxTokens: 500 }, maxOutputTokens: 450 });
    expect(outcome).toMatchObject({ reason: "external_work", usage: { modelCalls: 0 } });
  });

  test("settle at reported usage, and an error response costs nothing", async () => {
    const script = [{ http: 500 }, { text: MALFORMED, usage }, { text: VALID, usage }];
    expect(
      (await run(script, { limits: { maxTokens: 1000 }, maxOutputTokens: 450 })).outcome.status,
    ).toBe("accepted_draft");
  });

  test("charge a call with no reported usage its whole reservation", async () => {
    const { outcome } = await run([MALFORMED], {
      limits: { maxTokens: 1000 },
      maxOutputTokens: 450,
    });
    expect(outcome).toMatchObject({
      reason: "external_work",
      usage: { modelCalls: 1, unmeteredCalls: 1 },
    });
  });

  test("end the run when the budget cut the reply off", async () => {
    const { outcome, requests } = await run(
      [{ text: '{"split": "d', finishReason: "length", usage }],
      { limits: { maxTokens: 400 } },
    );
    expect(requests[0].maxOutputTokens).toBeLessThan(400);
    expect(outcome).toMatchObject({ reason: "external_work", lastError: { code: "truncated" } });
  });
});

test("a repair resends only the last failure", async () => {
  const { texts } = await run([job("dev", "one"), job("dev", "two"), job("dev", "six"), VALID], {
    limits: { maxAttempts: 4 },
  });
  expect(texts[3]).toContain('"six"');
  expect(texts[3]).toHaveLength(texts[1].length);
});

test("a request lowers limits and cannot raise them", async () => {
  const { outcome } = await run(
    [MALFORMED, MALFORMED],
    {},
    { limits: { maxAttempts: 9, deadline: "2s", maxDispatches: 5 } },
  );
  expect(outcome.limits).toMatchObject({ maxAttempts: 2, deadline: 2000, maxDispatches: 0 });
});

test("a draft may be a value, and costs no call", async () => {
  const { outcome } = await run([], {}, { draft: JSON.parse(VALID) });
  expect(outcome).toMatchObject({
    status: "accepted_draft",
    attempts: 1,
    usage: { modelCalls: 0 },
  });
});

test.each([
  ["a check that throws", { checks: [() => Promise.reject(new Error("db down"))] }, "db down", 1],
  ["a check that returns false", { checks: [() => false] }, "not true or false", 1],
  ["a policy that throws", { policy: () => Promise.reject(new Error("oops")) }, "oops", 1],
  [
    "a schema whose output is not JSON",
    { schema: z.any().transform(() => new Date()) },
    "is not JSON",
    1,
  ],
  ["a prompt that the input cannot fill", { prompt: "{{input.goal}}" }, 'no field "goal"', 0],
])("%s fails the run as task_error", async (_what, changes, message, modelCalls) => {
  const { outcome } = await run([VALID], changes);
  expect(outcome).toMatchObject({
    reason: "task_error",
    message: expect.stringContaining(message),
    usage: { modelCalls },
  });
});

test("any id gives keys that are distinct and safe in a header", async () => {
  const ids = ['naïve "id"\n', "x".repeat(400), `${"x".repeat(399)}y`];
  const keys = await Promise.all(
    ids.map(async (id) => (await run([VALID], {}, { id })).requests[0].key),
  );
  expect(new Set(keys).size).toBe(3);
  for (const key of keys) expect(key).toMatch(/^[\w./:@%;~-]{1,255}$/);
});
