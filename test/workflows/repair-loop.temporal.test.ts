import { expect, test, vi } from "vitest";
import { defineTask, NoWorkerError, UsageError } from "../../src/index.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, model, scheduler, unique } from "../helpers/fixtures.ts";
import { storedText } from "../helpers/histories.ts";
import { observed, TIMELINES, toolCallsOf } from "../helpers/timelines.ts";

/** Milliseconds for each second of a timeline. */
const SCALE = 300;

async function serving(script, changes) {
  const server = await model(script);
  const task = defineTask(evalJob({ model: server.model, ...changes }));
  return { server, task, mendloop: await client({ tasks: [task] }) };
}

test.each(TIMELINES)(
  "$name",
  async ({ limits, offerTool, deduplicates, dispatch, draft, ...timeline }) => {
    const jobs = await scheduler(timeline.scheduler);
    const script = timeline.model.map((answer) => ({
      ...answer,
      after: answer.after * SCALE,
      toolCalls: toolCallsOf(answer),
    }));
    const { server, task, mendloop } = await serving(script, {
      limits: { ...limits, deadline: (limits?.deadline ?? 10) * SCALE },
      scheduler: { type: "http", url: jobs.url, offerTool, deduplicates },
    });
    const outcome = await mendloop.run(task, { dispatch, draft });
    expect(observed(outcome, server.requests.length, jobs.requests.length)).toEqual(
      timeline.expect,
    );
    expect([...new Set(jobs.requests.map(({ key }) => key))]).toEqual(
      outcome.dispatches.map(({ key }) => key),
    );
    const { status } = await mendloop.temporal.workflow.getHandle(outcome.operation).describe();
    expect(status.name).toBe(outcome.status === "failed" ? "FAILED" : "COMPLETED");
  },
);

test("the request that the deadline cuts off is aborted", async () => {
  const { server, task, mendloop } = await serving([{ hang: true }], {
    limits: { deadline: "1s" },
  });
  await mendloop.run(task);
  await expect.poll(() => server.requests[0].aborted).toBe(true);
});

test("a server that answers 500 for ever gets one request and the retries", async () => {
  const { server, task, mendloop } = await serving(() => ({ http: 500 }), {
    limits: { maxTransportRetries: 3, deadline: "1m" },
  });
  expect(await mendloop.run(task)).toMatchObject({
    reason: "transport",
    usage: { modelCalls: 4, unmeteredCalls: 0 },
  });
  expect(server.requests).toHaveLength(4);
});

test("one id is one run", async () => {
  const { server, task, mendloop } = await serving([{ after: 300, reply: VALID }]);
  const request = { id: unique("once"), input: { a: 1, b: 2 }, limits: { deadline: "9s" } };
  const [first, joined] = await Promise.all([
    mendloop.run(task, request),
    mendloop.run(task, request),
  ]);
  const respelt = await mendloop.run(task, {
    ...request,
    input: { b: 2, a: 1 },
    limits: { deadline: 9000 },
  });
  expect([joined, respelt]).toEqual([first, first]);
  expect(server.requests).toHaveLength(1);
  await expect(mendloop.run(task, { ...request, input: "other" })).rejects.toThrow(
    /different request/,
  );
});

test("a task that the client does not serve is refused, not run as its namesake", async () => {
  const { task, mendloop } = await serving([]);
  await expect(mendloop.run(defineTask({ ...task.definition, prompt: "other" }))).rejects.toThrow(
    /does not serve/,
  );
});

test("a failed id gives its recorded outcome too", async () => {
  const { server, task, mendloop } = await serving([{ http: 401 }]);
  const id = unique("failed");
  expect(await mendloop.run(task, { id })).toEqual(await mendloop.run(task, { id }));
  expect(server.requests).toHaveLength(1);
});

test("cancelling aborts the call and keeps the ledger", async () => {
  const script = [{ toolCalls: [{ name: "dispatch_job", arguments: VALID }] }, { hang: true }];
  const { server, task, mendloop } = await serving(script, {
    limits: { maxDispatches: 1, deadline: "5m" },
    scheduler: { send: () => "receipt", offerTool: true },
  });
  const handle = await mendloop.start(task);
  await expect.poll(() => server.requests).toHaveLength(2);
  const live = await handle.progress();
  expect(live).toMatchObject({ attempts: 1, dispatches: [{ state: "confirmed" }] });
  expect(live.timeLeftMs).toBeGreaterThan(0);
  expect(live.timeLeftMs).toBeLessThan(300_000);
  await handle.cancel();
  expect(await handle.result()).toMatchObject({
    status: "failed",
    reason: "cancelled",
    dispatches: [{ receipt: "receipt" }],
  });
  await expect.poll(() => server.requests[1].aborted).toBe(true);
});

test("a send that a cancellation cuts off stays unknown", async () => {
  const jobs = await scheduler([{ hang: true }]);
  const { task, mendloop } = await serving([VALID], {
    limits: { maxDispatches: 1, deadline: "5m" },
    scheduler: { type: "http", url: jobs.url },
  });
  const handle = await mendloop.start(task, { dispatch: true });
  await expect.poll(() => jobs.requests).toHaveLength(1);
  await handle.cancel();
  expect(await handle.result()).toMatchObject({
    reason: "cancelled",
    dispatches: [{ state: "unknown" }],
  });
});

test.each([
  ["an unknown task", [{ task: "nope" }], 'no task named "nope"'],
  [
    "a model of the caller's choosing",
    [{ task: "eval-job", model: { baseUrl: "http://127.0.0.1:1" } }],
    'unknown field "model"',
  ],
  ["a bad limit", [{ task: "eval-job", limits: { deadline: "soon" } }], "limits.deadline"],
  ["no request", [], "is missing"],
  ["a stray second argument", [{ task: "nope" }, "stray"], 'no task named "nope"'],
])("%s from another client fails the workflow once", async (_what, args, message) => {
  const { mendloop } = await serving([]);
  const workflowId = unique("foreign");
  await mendloop.temporal.workflow.start("repairLoop", {
    args,
    workflowId,
    taskQueue: mendloop.taskQueue,
  });
  expect(await mendloop.handle(workflowId).result()).toMatchObject({
    reason: "task_error",
    message: expect.stringContaining(message),
  });
});

test("limits that a caller passes beside its request count for nothing", async () => {
  const jobs = await scheduler();
  const { server, task, mendloop } = await serving(() => MALFORMED, {
    scheduler: { type: "http", url: jobs.url },
  });
  const limits = { ...task.limits, maxAttempts: 50, maxDispatches: 5 };
  const forged = {
    kind: "pinned",
    limits,
    deduplicates: true,
    heartbeatMs: 3000,
    searchable: false,
  };
  const outcomeOf = async (request) => {
    const workflowId = unique("forged");
    const args = [{ task: task.name, ...request }, forged];
    await mendloop.temporal.workflow.start("repairLoop", {
      args,
      workflowId,
      taskQueue: mendloop.taskQueue,
    });
    return mendloop.handle(workflowId).result();
  };
  expect(await outcomeOf({})).toMatchObject({ reason: "attempts", limits: task.limits });
  expect(await outcomeOf({ draft: VALID, dispatch: true })).toMatchObject({
    reason: "external_work",
  });
  expect([server.requests.length, jobs.requests.length]).toEqual([2, 0]);
});

test("input over 20 MB is refused before anything starts, and a large one is repaired", async () => {
  const { server, task, mendloop } = await serving([`${MALFORMED} ${"é".repeat(400_000)}`, VALID]);
  await expect(mendloop.run(task, { input: "é".repeat(10_500_000) })).rejects.toThrow(UsageError);
  expect(server.requests).toHaveLength(0);
  expect((await mendloop.run(task, { input: "é".repeat(520_000) })).status).toBe("accepted_draft");
});

test("with no worker, the client says so", async () => {
  const mendloop = await client({ taskQueue: unique("nobody") });
  await expect(mendloop.run("eval-job", { limits: { deadline: "500ms" } })).rejects.toThrow(
    NoWorkerError,
  );
});

test("no key reaches a history, even from a server that echoes it", async () => {
  vi.stubEnv("MY_CREDENTIALS_FOR_TESTS", "zebra-1234");
  const echo =
    (http) =>
    ({ headers }) => ({
      http,
      body: { error: { message: `bad ${headers.authorization.slice(7)}` } },
    });
  const server = await model((request, index) => echo([500, 401][index])(request));
  const task = defineTask(
    evalJob({ model: { ...server.model, apiKeyEnv: "MY_CREDENTIALS_FOR_TESTS" } }),
  );
  const mendloop = await client({ tasks: [task] });
  const { operation, reason } = await mendloop.run(task);
  const stored = await storedText(mendloop.temporal, operation);
  expect(reason).toBe("model_rejected");
  expect(server.requests[0].headers.authorization).toBe("Bearer zebra-1234");
  expect(stored).toContain("HTTP 500");
  expect(stored).not.toContain("zebra-1234");
});
