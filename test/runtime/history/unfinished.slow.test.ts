// What the commands say of runs that no worker has ended.
import { bundleWorkflowCode, DefaultLogger, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { ROOT } from "../../helpers/cli.ts";
import { evalJob, MALFORMED, VALID } from "../../helpers/eval-job.ts";
import { client, model, scheduler, unique, workspace } from "../../helpers/fixtures.ts";

async function unserved(script, changes) {
  const server = await model(script);
  const task = evalJob({
    model: server.model,
    ...changes,
    limits: { deadline: "5m", ...changes?.limits },
  });
  const taskQueue = unique("queue");
  const folder = workspace({ "task.json": task });
  const mendloop = await client({ taskQueue });
  return {
    ...folder,
    taskQueue,
    mendloop,
    requests: server.requests,
    serve: () => folder.worker(`task.json --task-queue ${taskQueue}`),
    workflow: (id) => mendloop.temporal.workflow.getHandle(id),
  };
}

test("a run that no worker has seen is running, and has no decision to replay", async () => {
  const { mendloop, run, taskQueue } = await unserved([]);
  const { id } = await mendloop.start("eval-job");
  expect((await run(`show ${id}`)).stdout).toContain(
    `running: attempt 0, no worker on the task queue "${taskQueue}"`,
  );
  expect((await run(`replay ${id} --json`)).json).toEqual({ agrees: true, decisions: [] });
});

test("a run whose deadline passes without a worker is not told to use a faster model", async () => {
  const { mendloop, serve, requests } = await unserved([]);
  const handle = await mendloop.start("eval-job", { limits: { deadline: 30 } });
  await serve();
  expect((await handle.result()).nextAction).toContain(
    "deadline of 30ms passed before any model call",
  );
  expect(requests).toEqual([]);
});

test("a run whose worker died is shown no end that has not been recorded", async () => {
  const { mendloop, run, serve, requests, workflow } = await unserved([MALFORMED, { hang: true }], {
    limits: { maxTransportRetries: 0 },
  });
  const worker = await serve();
  const { id } = await mendloop.start("eval-job");
  await expect.poll(() => requests).toHaveLength(2);
  await worker.kill();
  const timedOut = async () =>
    (await workflow(id).fetchHistory()).events.some(
      (event) => event.activityTaskTimedOutEventAttributes,
    );
  await expect.poll(timedOut).toBe(true);
  expect((await run(`show ${id} --json`)).json).toMatchObject({
    status: "running",
    attempts: 2,
    steps: [{ result: "invalid" }, { result: "unanswered" }],
  });
});

test("a run that was terminated during a send keeps that job in its ledger", async () => {
  const jobs = await scheduler([{ hang: true }]);
  const { mendloop, run, serve, workflow } = await unserved([VALID], {
    limits: { maxDispatches: 1 },
    scheduler: { type: "http", url: jobs.url },
  });
  await serve();
  const { id } = await mendloop.start("eval-job", { dispatch: true });
  await expect.poll(() => jobs.requests).toHaveLength(1);
  await workflow(id).terminate();
  await expect(mendloop.handle(id).result()).rejects.toThrow(
    `terminated before it had an outcome; "mendloop show ${id}"`,
  );
  const { key } = jobs.requests[0];
  expect((await run(`show ${id} --json`)).json).toMatchObject({
    status: "terminated",
    dispatches: [{ key, state: "unknown" }],
  });
  expect((await run(`reconcile ${id} --json`)).json.jobs).toMatchObject([
    { key, recorded: "unknown" },
  ]);
});

test("of a history that the code disagrees with, show and reconcile say only that", async () => {
  const { mendloop, run, taskQueue, workflow } = await unserved([]);
  const workflowsPath = `${ROOT}test/helpers/other-loop.ts`;
  const bundle = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
  const worker = await Worker.create({
    connection: mendloop.temporal.connection,
    taskQueue,
    workflowBundle: bundle,
  });
  const { id } = await mendloop.start("eval-job");
  const sending = async () => (await workflow(id).describe()).raw.pendingActivities.length;
  await worker.runUntil(async () => expect.poll(sending).toBe(1));
  await workflow(id).terminate();
  for (const command of [`show ${id}`, `show ${id} --json`, `reconcile ${id}`]) {
    expect(await run(command)).toEqual({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("disagrees with its history"),
    });
  }
});
