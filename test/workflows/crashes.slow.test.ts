import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, model, scheduler, unique, workspace } from "../helpers/fixtures.ts";

async function fleet(script, changes) {
  const server = await model(script);
  const taskQueue = unique("queue");
  const folder = workspace({ "task.json": evalJob({ model: server.model, ...changes }) });
  return {
    server,
    mendloop: await client({ taskQueue }),
    worker: () => folder.worker(`task.json --task-queue ${taskQueue}`),
  };
}

test("a worker that is down at the start, past the deadline, makes no call", async () => {
  const { server, mendloop, worker } = await fleet([VALID], { limits: { deadline: "500ms" } });
  const handle = await mendloop.start("eval-job");
  await sleep(600);
  await worker();
  expect(await handle.result()).toMatchObject({ reason: "deadline", attempts: 0 });
  expect(server.requests).toHaveLength(0);
});

test("a worker that dies in mid-call, and is down past the deadline, makes no further call", async () => {
  const { server, mendloop, worker } = await fleet([MALFORMED, { hang: true }, VALID], {
    limits: { deadline: "3s" },
  });
  const first = await worker();
  const handle = await mendloop.start("eval-job");
  await expect.poll(() => server.requests).toHaveLength(2);
  await first.kill();
  await sleep(3000);
  await worker();
  expect(await handle.result()).toMatchObject({
    reason: "deadline",
    attempts: 2,
    lastError: { code: "int_type" },
  });
  expect(server.requests).toHaveLength(2);
});

test("a call lost with its worker is repeated by another, and counted", async () => {
  const { server, mendloop, worker } = await fleet([{ hang: true }, VALID], {
    limits: { deadline: "1m" },
  });
  const first = await worker();
  const handle = await mendloop.start("eval-job");
  await expect.poll(() => server.requests).toHaveLength(1);
  await worker();
  await first.kill();
  expect(await handle.result()).toMatchObject({
    status: "accepted_draft",
    attempts: 1,
    usage: { modelCalls: 2, unmeteredCalls: 1 },
  });
  expect(server.requests.map(({ key }) => key)).toEqual([
    `${handle.id}/turn-1`,
    `${handle.id}/turn-1`,
  ]);
});

test("a send lost with its worker stays unknown, and is not repeated", async () => {
  const jobs = await scheduler([{ hang: true }]);
  const changes = {
    limits: { deadline: "1m", maxDispatches: 1 },
    scheduler: { type: "http", url: jobs.url },
  };
  const { mendloop, worker } = await fleet([VALID], changes);
  const first = await worker();
  const handle = await mendloop.start("eval-job", { dispatch: true });
  await expect.poll(() => jobs.requests).toHaveLength(1);
  await first.kill();
  await worker();
  expect(await handle.result()).toMatchObject({
    reason: "scheduler",
    dispatches: [{ state: "unknown" }],
  });
  expect(jobs.requests).toHaveLength(1);
});

test("a worker asked to stop finishes its call and records the outcome", async () => {
  const { server, mendloop, worker } = await fleet([{ after: 1500, reply: VALID }]);
  const only = await worker();
  const handle = await mendloop.start("eval-job");
  await expect.poll(() => server.requests).toHaveLength(1);
  expect((await only.kill("SIGTERM")).code).toBe(0);
  expect(await handle.result()).toMatchObject({
    status: "accepted_draft",
    usage: { modelCalls: 1 },
  });
});
