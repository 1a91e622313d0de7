// What people do to a batch between one command and the next.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { BATCH, batchOf, itemOf } from "../helpers/batches.ts";
import { ROOT } from "../helpers/cli.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { client, jsonl, parseLines, scheduler, unique } from "../helpers/fixtures.ts";
import { promptOf } from "../helpers/servers.ts";

/** A task module. `fields` is the source text of those that JSON cannot hold. */
const moduleOf = (model, fields, changes) => `
  import { readFileSync } from "node:fs";
  import { defineTask } from "${ROOT}dist/index.js";
  export default defineTask({ ...${JSON.stringify(evalJob({ model, limits: { deadline: "80s" }, ...changes }))}, ${fields} });`;
const WITH_MODULE = BATCH.replace("task.json", "task.mjs");
const RUBRIC = 'prompt: (input) => readFileSync("rubric.txt", "utf8") + JSON.stringify(input)';
const echo = (request) =>
  JSON.stringify({ split: "dev", num_samples: 1, asked: promptOf(request).split("for: ")[1] });

test("a suspended batch keeps its file, and pays for no call twice when it wakes", async () => {
  const batch = await batchOf(12, () => ({ after: 500, reply: VALID }), {
    changes: { limits: { deadline: "1m" } },
  });
  const first = batch.start(BATCH);
  await expect.poll(() => batch.requests).toHaveLength(8);
  first.child.kill("SIGSTOP");
  expect(await batch.run(BATCH)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`process ${first.child.pid}`),
  });
  first.child.kill("SIGCONT");
  expect((await first.done).code).toBe(0);
  expect([batch.complete(), batch.requests.length]).toEqual([true, 12]);
});

test("a batch that has lost its lock writes no more", async () => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const batch = await batchOf(4, () => released);
  const first = batch.start(BATCH);
  await expect.poll(() => batch.requests).toHaveLength(4);
  batch.write("out.jsonl.holder", "another-machine 1 1 token");
  release(VALID);
  expect(await first.done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("taken this batch over"),
  });
  expect(batch.results()).toEqual([]);
  await batch.run(BATCH);
  expect([batch.complete(), batch.requests.length]).toEqual([true, 4]);
});

test.each([
  [250, 32],
  [4000, 3],
])("a check that blocks for %i ms makes no worker pay twice", async (ms, count) => {
  const batch = await batchOf(count, (_request, index) => ({
    after: index === 0 ? 0 : 200,
    reply: VALID,
  }));
  const check = `checks: [() => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms})]`;
  batch.write("task.mjs", moduleOf(batch.model, check));
  const queue = `--task-queue ${unique("queue")}`;
  await Promise.all([1, 2].map(() => batch.worker(`task.mjs ${queue}`)));
  await batch.run(`batch eval-job items.jsonl --out out.jsonl ${queue}`);
  expect([batch.complete(), batch.requests.length]).toEqual([true, count]);
  expect(batch.results().map(({ usage }) => usage.modelCalls)).toEqual(Array(count).fill(1));
});

test("only rows that are new or changed are run, and no result is lost", async () => {
  const batch = await batchOf(0, echo);
  const go = async (...questions) => {
    batch.write("items.jsonl", jsonl(questions.map((q) => ({ q }))));
    const before = batch.requests.length;
    expect((await batch.run(BATCH)).code).toBe(0);
    const answers = batch.results().toSorted((a, b) => a.item - b.item);
    expect(answers.map(({ item, value }) => [item, JSON.parse(value.asked).q])).toEqual(
      questions.map((q, at) => [at + 1, q]),
    );
    return batch.requests.length - before;
  };
  expect([
    await go("a", "b", "c"),
    await go("new", "a", "b", "c", "a"),
    await go("a", "edited"),
  ]).toEqual([3, 2, 1]);
  expect(parseLines(batch.read("out.jsonl.replaced.jsonl"))).toHaveLength(4);
  expect((await batch.run("report out.jsonl --json")).json).toMatchObject({ total: 2, notRun: 0 });
  expect(await go("a", "b", "c")).toBe(0);

  const before = batch.read("out.jsonl");
  batch.write("items.jsonl", jsonl([{ other: "file" }]));
  expect(await batch.run(BATCH)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("other items"),
  });
  expect(batch.read("out.jsonl")).toBe(before);
});

test("a lost file is rebuilt with the newest result of each row as it now stands", async () => {
  const batch = await batchOf(3, (request, index) => (index === 0 ? { http: 400 } : echo(request)));
  const command = `${BATCH} --id ${unique("rebuilt")}`;
  await batch.run(command);
  batch.write("items.jsonl", jsonl([{ id: "i0" }, { id: "i1" }, { id: "i2", edited: true }]));
  await batch.run(`${command} --retry-failed`);
  const [lines, paid] = [batch.results(), batch.requests.length];
  rmSync(batch.path("out.jsonl"));
  expect((await batch.run(command)).code).toBe(0);
  expect([new Set(batch.results()), batch.requests.length]).toEqual([new Set(lines), paid]);
});

test("an edited rubric is refused after a batch, and stops one that is running", async () => {
  const batch = await batchOf(
    40,
    (_request, index) => (index === 9 && batch.write("rubric.txt", "Be kind."), VALID),
  );
  batch.write("task.mjs", moduleOf(batch.model, RUBRIC));
  batch.write("rubric.txt", "Be strict.");
  const refused = {
    code: 2,
    stderr: expect.stringContaining("something that it reads has changed"),
  };
  const strict = () =>
    batch.requests
      .filter((request) => promptOf(request).includes("strict"))
      .map(itemOf)
      .toSorted();
  expect(await batch.run(WITH_MODULE)).toMatchObject(refused);
  expect(
    batch
      .results()
      .map(({ item }) => item)
      .toSorted(),
  ).toEqual(strict());
  expect(await batch.run(WITH_MODULE)).toMatchObject(refused);
  batch.write("rubric.txt", "Be strict.");
  expect((await batch.run(WITH_MODULE)).code).toBe(0);
  expect([batch.complete(), strict().length]).toEqual([true, 40]);
});

test.each([
  ["a random order", "prompt: (input) => JSON.stringify([input, Math.random() < 0.5])"],
  ["the time of day", "prompt: (input) => JSON.stringify(input) + new Date().toLocaleString()"],
  ["promptVaries", "prompt: (input) => JSON.stringify(input) + process.pid, promptVaries: true"],
])("a batch whose prompt has %s runs, and can be resumed", async (_what, fields) => {
  const batch = await batchOf(12, () => VALID);
  batch.write("task.mjs", moduleOf(batch.model, fields));
  for (let times = 0; times < 2; times += 1) expect((await batch.run(WITH_MODULE)).code).toBe(0);
  expect([batch.complete(), batch.requests.length]).toEqual([true, 12]);
});

test("a rebuilt file sends no job again for a row that has moved, and mixes no rubrics", async () => {
  const jobs = await scheduler();
  const batch = await batchOf(0, () => VALID);
  const sending = { limits: { maxDispatches: 1 }, scheduler: { type: "http", url: jobs.url } };
  batch.write("task.mjs", moduleOf(batch.model, RUBRIC, sending));
  batch.write("rubric.txt", "Be strict.");
  const command = `${WITH_MODULE} --dispatch --id ${unique("moved")}`;
  const go = async (out, ...questions) => {
    batch.write("items.jsonl", jsonl(questions.map((q) => ({ q }))));
    return (await batch.run(command.replace("out.jsonl", out))).code;
  };
  expect([
    await go("out.jsonl", "a", "b"),
    await go("out.jsonl", "new", "a", "b"),
    await go("rebuilt.jsonl", "new", "a", "b"),
  ]).toEqual([0, 0, 0]);
  expect(new Set(parseLines(batch.read("rebuilt.jsonl")))).toEqual(new Set(batch.results()));
  batch.write("rubric.txt", "Be kind.");
  expect([await go("mixed.jsonl", "new", "a", "b", "c"), jobs.requests.length]).toEqual([2, 3]);
});

test("a batch halts if its workers' task is edited", async () => {
  const batch = await batchOf(2, () => VALID);
  const queue = `--task-queue ${unique("queue")}`;
  const command = `batch eval-job items.jsonl --out out.jsonl ${queue}`;
  const first = await batch.worker(`task.json ${queue}`);
  await batch.run(command);
  await first.kill();
  batch.write("task.json", evalJob({ model: batch.model, prompt: "Edited {{input}}" }));
  batch.write("items.jsonl", batch.read("items.jsonl") + jsonl([{ id: "i2" }]));
  await batch.worker(`task.json ${queue}`);
  expect(await batch.run(command)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("has another prompt"),
  });
  expect(batch.requests).toHaveLength(2);
});

test("items that differ are refused if their requests do not, but samples of one question run", async () => {
  const batch = await batchOf(3, () => VALID, { changes: { prompt: "Propose an eval job." } });
  expect((await batch.run(BATCH)).code).toBe(0);
  batch.write("rows.csv", "id,q\n1,one\n2,two\n");
  expect(await batch.run("batch task.json rows.csv --out rows.jsonl")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the same request for each"),
  });
  expect(batch.requests).toHaveLength(3);
});

async function killedWhileSending(options) {
  const jobs = await scheduler((_request, index) => ({ hang: index >= 2 && index < 6 }));
  const changes = {
    limits: { maxDispatches: 1, deadline: "1m" },
    scheduler: { type: "http", url: jobs.url },
  };
  const batch = await batchOf(8, () => VALID, { changes, ...options });
  const command = `${BATCH} --dispatch`;
  const first = batch.start(command);
  await expect.poll(() => jobs.requests).toHaveLength(6);
  await first.kill();
  return { ...batch, command, sends: jobs.requests };
}

test("a killed batch that sends jobs goes on only on its own server", async () => {
  const { run, path, command, sends, results } = await killedWhileSending({ embedded: true });
  expect(await run(command, { env: { MENDLOOP_HOME: path("elsewhere") } })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`on the embedded server in ${path("home")},`),
  });
  await run(command);
  expect([results().length, sends.length]).toEqual([8, 8]);
});

test("a killed batch whose record is gone says so, and sends nothing", async () => {
  const { run, read, command, sends } = await killedWhileSending();
  const { temporal } = await client();
  const workflowId = `${JSON.parse(read("out.jsonl.batch.json")).id}.1`;
  await temporal.workflowService.deleteWorkflowExecution({
    namespace: "default",
    workflowExecution: { workflowId },
  });
  const exists = () =>
    temporal.workflow
      .getHandle(workflowId)
      .describe()
      .then(Boolean, () => false);
  await expect.poll(exists, { timeout: 80_000 }).toBe(false);
  expect(await run(command)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has passed retention or been deleted"),
  });
  expect(sends).toHaveLength(6);
});
