import { expect, test } from "vitest";
import { BATCH, batchOf, itemOf } from "../helpers/batches.ts";
import { ROOT } from "../helpers/cli.ts";
import { MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, model, unique, workspace } from "../helpers/fixtures.ts";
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
