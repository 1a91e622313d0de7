import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { BATCH, batchOf, itemOf } from "../helpers/batches.ts";
import { VALID } from "../helpers/eval-job.ts";
import { scheduler, unique } from "../helpers/fixtures.ts";

test("after kill -9 of the command and its server, it goes on and pays for no answered item twice", async () => {
  let stall = true;
  const batch = await batchOf(
    60,
    (_request, index) => (stall && index >= 30 ? { hang: true } : VALID),
    { changes: { limits: { deadline: "3s" } }, embedded: true },
  );
  const first = batch.start(BATCH);
  await expect.poll(() => batch.requests).toHaveLength(34);
  await first.kill();
  process.kill(JSON.parse(batch.read("home/server.json")).pid, "SIGKILL");
  stall = false;
  batch.write("out.jsonl", batch.read("out.jsonl").slice(0, -700));
  await sleep(3000);

  expect((await batch.run(BATCH)).code).toBe(0);
  expect(batch.complete()).toBe(true);
  expect(batch.requests.filter(({ answeredAt }) => answeredAt)).toHaveLength(60);
  const rerun = batch.results().filter(({ rerunOf }) => rerunOf?.[0].because === "worker_gone");
  expect(rerun.map(({ item }) => item).toSorted()).toEqual(
    batch.requests.slice(30, 34).map(itemOf).toSorted(),
  );
});

test("a server killed under a running batch comes back", async () => {
  const batch = await batchOf(80, () => ({ after: 50, reply: VALID }), {
    changes: { limits: { deadline: "1m" } },
    embedded: true,
  });
  const running = batch.start(BATCH);
  await expect.poll(() => batch.requests.length).toBeGreaterThan(20);
  process.kill(JSON.parse(batch.read("home/server.json")).pid, "SIGKILL");
  expect((await running.done).code).toBe(0);
  expect(batch.complete()).toBe(true);
});

test("a first Ctrl-C finishes the items in flight, and a report counts those not run", async () => {
  const batch = await batchOf(40, (_request, index) => ({
    after: index < 4 ? 1500 : 0,
    reply: VALID,
  }));
  const first = batch.start(BATCH);
  await expect.poll(() => batch.requests).toHaveLength(4);
  expect((await first.kill("SIGINT")).code).toBe(130);
  expect(
    (await batch.run("report out.jsonl --score /split --labels dev=1,test=0 --json")).json,
  ).toMatchObject({ total: 40, notRun: 36, score: { unscored: 36, worstCase: 0.1 } });
  await batch.run(BATCH);
  expect([batch.complete(), batch.requests.length]).toEqual([true, 40]);
});

test("two workers share a batch", async () => {
  const batch = await batchOf(200, () => ({ after: 20, reply: VALID }));
  const queue = `--task-queue ${unique("queue")}`;
  await Promise.all(
    ["one", "two"].map((name) => batch.worker(`task.json --model ${name} ${queue}`)),
  );
  await batch.run(`batch eval-job - --out out.jsonl ${queue}`, {
    stdin: batch.read("items.jsonl"),
  });
  expect([batch.complete(), batch.requests.length]).toEqual([true, 200]);
  expect(new Set(batch.requests.map(({ body }) => body.model))).toEqual(new Set(["one", "two"]));
});

test("going on against a server that has lost its state gives no two items one key", async () => {
  const batch = await batchOf(6, () => VALID, { embedded: true, changes: { maxOutputTokens: 30 } });
  await batch.run(`${BATCH} --max-batch-tokens 500`);
  await batch.run(BATCH, { env: { MENDLOOP_HOME: batch.path("elsewhere") } });
  expect([batch.complete(), new Set(batch.requests.map(({ key }) => key)).size]).toEqual([true, 6]);
});

test.each([
  ["no result", 0],
  ["only a failure", 1],
])(
  "a killed batch with %s in its file sends no job again under a changed task",
  async (_what, failures) => {
    const jobs = await scheduler(() => ({ hang: true }));
    const batch = await batchOf(
      3,
      (_request, index) => (index < failures ? { http: 400 } : VALID),
      {
        changes: {
          limits: { maxDispatches: 1, deadline: "5m" },
          scheduler: { type: "http", url: jobs.url },
        },
      },
    );
    const command = `${BATCH} --dispatch --id ${unique("cut")}`;
    const first = batch.start(command);
    await expect
      .poll(() => [jobs.requests.length, batch.results().length])
      .toEqual([3 - failures, failures]);
    await first.kill();
    expect(await batch.run(`${command} --deadline 90s --retry-failed`)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/(another|different) task definition/),
    });
    expect(jobs.requests).toHaveLength(3 - failures);
  },
);

test("show does not say of a running item that it has no worker", async () => {
  const batch = await batchOf(1, [{ hang: true }], { changes: { limits: { deadline: "5m" } } });
  const id = unique("live");
  batch.start(`${BATCH} --id ${id}`);
  await expect.poll(() => batch.requests).toHaveLength(1);
  expect((await batch.run(`show ${id}.1/i0`)).stdout).toMatch(/\nrunning: attempt 1\n$/);
});
