import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { BATCH, batchOf, itemOf } from "../helpers/batches.ts";
import { ROOT } from "../helpers/cli.ts";
import { MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, model, scheduler, unique, workspace } from "../helpers/fixtures.ts";
import { promptOf } from "../helpers/servers.ts";

test("the judge example scores eight of ten, and says what the other two could do", async () => {
  const verdicts = [
    "pass",
    "fail",
    "pass",
    "pass",
    "fail",
    "pass",
    "fail",
    "pass",
    "PASS",
    "PASS",
    "PASS",
    "PASS",
    "PASS",
    "PASS",
  ];
  const server = await model(verdicts.map((verdict) => JSON.stringify({ reason: "-", verdict })));
  const { run } = workspace();
  const judge = `${ROOT}examples/judge`;
  expect(
    (
      await run(
        `batch ${judge}/task.yaml ${judge}/items.csv --out r.jsonl --concurrency 1 --base-url ${server.baseUrl}`,
      )
    ).code,
  ).toBe(3);
  expect((await run("report r.jsonl --score /verdict --json")).json).toMatchObject({
    total: 10,
    byStatus: { accepted_draft: 8, repair_exhausted: 2 },
    byReason: { attempts: 2 },
    score: { mean: 0.625, scored: 8, unscored: 2, worstCase: 0.5, bestCase: 0.7 },
  });
  expect((await run("report r.jsonl r.jsonl --score /verdict")).stdout).toMatch(
    /0.625 \(2 not scored\) +0.625 \(2 not scored\)/,
  );
  expect((await run("limits r.jsonl --json")).json.inputs).toMatchObject({
    v: 0.8,
    q: 0,
    outputTokens: 20,
    deadlineSeconds: 60,
  });
});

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

test("failed items are run again only when asked", async () => {
  const batch = await batchOf(10, (_request, index) =>
    index < 4 ? { after: 100, http: 401 } : VALID,
  );
  expect(await batch.run(BATCH)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("6 items not run"),
  });
  expect((await batch.run(BATCH)).code).toBe(1);
  expect(batch.results()).toHaveLength(10);
  expect((await batch.run(`${BATCH} --retry-failed`)).code).toBe(0);
  expect([batch.complete(), batch.results().length, batch.requests.length]).toEqual([true, 10, 14]);
});

test("the token limit counts what earlier commands spent", async () => {
  const batch = await batchOf(30, () => VALID, { changes: { maxOutputTokens: 30 } });
  for (let times = 0; times < 2; times += 1)
    expect((await batch.run(`${BATCH} --max-batch-tokens 1000`)).code).toBe(3);
  expect(batch.requests.length * 120).toBeLessThanOrEqual(1000);
  await batch.run(`${BATCH} --max-batch-tokens 100000`);
  expect([batch.complete(), batch.requests.length]).toEqual([true, 30]);
});

test("an item that the token limit stopped in mid-run is run again once there is room", async () => {
  const batch = await batchOf(
    12,
    (request) => (promptOf(request).includes("rejected") ? VALID : MALFORMED),
    { changes: { maxOutputTokens: 30 } },
  );
  await batch.run(`${BATCH} --max-batch-tokens 1000`);
  expect(batch.results().filter(({ starved }) => starved)).toMatchObject([
    { reason: "external_work" },
  ]);
  expect((await batch.run(`${BATCH} --max-batch-tokens 100000`)).code).toBe(0);
  expect(batch.complete()).toBe(true);
});

test("going on against a server that has lost its state gives no two items one key", async () => {
  const batch = await batchOf(6, () => VALID, { embedded: true, changes: { maxOutputTokens: 30 } });
  await batch.run(`${BATCH} --max-batch-tokens 500`);
  await batch.run(BATCH, { env: { MENDLOOP_HOME: batch.path("elsewhere") } });
  expect([batch.complete(), new Set(batch.requests.map(({ key }) => key)).size]).toEqual([true, 6]);
});

test("nothing is overwritten or paid for when the output or a row is wrong", async () => {
  const batch = await batchOf(2, () => VALID);
  await batch.run(BATCH);
  const before = batch.read("out.jsonl");
  batch.write("bad.jsonl", '{"id": 1}\n{"id": 1}\n');
  for (const [command, message] of [
    ["batch task.json items.jsonl --out task.json", "not this batch's results"],
    [`${BATCH} --model other`, "another task definition"],
    ["report out.jsonl --html task.json", "is not a mendloop report"],
    ["experiment task.json items.jsonl --out task.json", "give a folder"],
    ["batch task.json bad.jsonl --out new.jsonl", "bad.jsonl:2"],
    ["batch task.json items.jsonl --out absent/out.jsonl", "ENOENT"],
  ]) {
    expect(await batch.run(command)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  }
  expect([batch.read("out.jsonl"), batch.requests.length]).toEqual([before, 2]);
});

test("a batch that only failed says why, and goes on once its task is put right", async () => {
  const batch = await batchOf(6, () => VALID);
  const down = await model(() => ({ http: 500 }));
  expect(
    await batch.run(`${BATCH} --base-url ${down.baseUrl} --max-transport-retries 0`),
  ).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("The last failure: HTTP 500"),
  });
  expect(await batch.run(BATCH)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--retry-failed will replace"),
  });
  expect((await batch.run(`${BATCH} --retry-failed`)).code).toBe(0);
  expect([batch.complete(), batch.results().length]).toEqual([true, 6]);
  expect((await batch.run(`${BATCH} --retry-failed --model other`)).code).toBe(2);
  expect(batch.complete()).toBe(true);
});

test("a finished batch leaves no workflow running, and show quotes each item's own replies", async () => {
  const answer = (request, index) =>
    index === 1
      ? { http: 500 }
      : promptOf(request).includes("rejected")
        ? VALID
        : { after: itemOf(request) === "i2" ? 300 : 0, reply: `no JSON for ${itemOf(request)}` };
  const batch = await batchOf(3, answer);
  const id = unique("batch");
  await batch.run(`${BATCH} --id ${id}`);
  const { temporal } = await client();
  expect((await temporal.workflow.getHandle(`${id}.1`).describe()).status.name).toBe("COMPLETED");
  expect(batch.complete()).toBe(true);
  for (const { item, operation } of batch.results()) {
    const { stdout } = await batch.run(`show ${operation}`);
    expect(stdout.match(/(?<=reply: ).*/g)).toEqual([`no JSON for ${item}`, VALID]);
    expect(stdout).toMatch(/attempt 1: invalid\n.*\n *reply: no JSON/);
  }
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
