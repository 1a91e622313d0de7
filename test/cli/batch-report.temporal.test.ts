import { cpSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { BATCH, batchOf, itemOf } from "../helpers/batches.ts";
import { ROOT } from "../helpers/cli.ts";
import { MALFORMED, VALID } from "../helpers/eval-job.ts";
import { jsonl, workspace } from "../helpers/fixtures.ts";

const SCORE = "--score /split --labels dev=1,test=0";
const isHard = (request) => ["i1", "i2"].includes(itemOf(request));

test("a report has the batch's columns after its items file is gone", async () => {
  const batch = await batchOf(0, (request) => (isHard(request) ? MALFORMED : VALID));
  const rows = ["dev", "dev", "test", "test"].map((gold, at) => ({ id: `i${at}`, gold }));
  batch.write("items.jsonl", jsonl(rows));
  await batch.run(BATCH);
  rmSync(batch.path("items.jsonl"));
  const flags = `${SCORE} --by gold --against gold --min-score 0.6 --csv out.csv --json`;
  const { code, json } = await batch.run(`report out.jsonl out.jsonl ${flags}`);
  expect([code, json]).toMatchObject([
    3,
    {
      cohorts: Array(2).fill({
        groups: ["dev", "test"].map((group) => ({ group, total: 2, score: { unscored: 1 } })),
        agreement: { accuracy: 0.5, unscored: 2 },
      }),
      comparison: { paired: 2, difference: 0, worstCase: -0.5, bestCase: 0.5 },
    },
  ]);
  expect(batch.read("out.csv")).toContain(
    '"i2","out.jsonl","i2","test","repair_exhausted","attempts"',
  );
  const gated = `report out.jsonl ${SCORE} --against gold --min-score 0.5 --csv out.csv`;
  expect(await batch.run(gated)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Passed: .* the mean of \/split, .* gold is not gated/),
  });
  // One of the four labelled items is right, one is wrong and two stopped.
  const onAccuracy = `report out.jsonl ${SCORE} --against gold --min-accuracy`;
  expect(await batch.run(`${onAccuracy} 0.5`)).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/Failed: .* agreement with gold, 0.25, .* accuracy of 0.5/),
  });
  expect(await batch.run(`${onAccuracy} 0.25 --json`)).toMatchObject({
    code: 0,
    json: { gate: { minAccuracy: 0.25, worstCase: 0.25, passed: true } },
  });
});

test.each([
  ["report results.jsonl --by question", /kept no copy of the items. Run its batch command again/],
  ["report results.jsonl --csv mine.csv", /is not a mendloop report/],
  ["report results.jsonl --min-score 1", /--min-score goes with --score/],
  ["report results.jsonl --score /a --min-score 80", /no score is above 1/],
  ["report results.jsonl --score /a --min-accuracy 1", /goes with --against/],
  ["report results.jsonl --score /a --against b --min-accuracy 80", /from 0 to 1/],
  ["report results.jsonl --score /a --against b --min-accuracy 1 --min-score 1", /one gate/],
  ["batch task.json mine.csv --out res.csv", /JSONL.*--csv/],
])("%s is refused", async (command, message) => {
  const { run, cwd } = workspace({ "mine.csv": "item\n1\n" });
  cpSync(`${ROOT}test/formats/v1`, cwd, { recursive: true });
  expect(await run(command)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test("stopped items run again on a larger model, through a wrong name and a kill", async () => {
  let hangs = true;
  const batch = await batchOf(
    5,
    (request) => {
      if (request.body.model === "wrong") return { http: 404 };
      if (request.body.model === "mock") return isHard(request) ? MALFORMED : VALID;
      return hangs && itemOf(request) === "i2" ? { hang: true } : VALID;
    },
    { changes: { limits: { deadline: "4s" } } },
  );
  const asked = (model) => batch.requests.filter(({ body }) => body.model === model).map(itemOf);
  await batch.run(BATCH);
  const before = batch.read("out.jsonl");
  expect((await batch.run(`${BATCH} --retry-exhausted --model wrong`)).code).toBe(1);

  const retry = `${BATCH} --retry-exhausted --model large`;
  const killed = batch.start(retry);
  await expect.poll(() => batch.read("out.jsonl.batch.retry")).toContain('"i1"');
  await killed.kill();
  expect(batch.read("out.jsonl")).toBe(before);
  hangs = false;
  expect((await batch.run(retry)).code).toBe(0);
  expect([batch.complete(), asked("large").toSorted()]).toEqual([true, ["i1", "i2", "i2"]]);
  expect(readdirSync(batch.cwd).filter((name) => name.includes("retry"))).toEqual([]);
  expect((await batch.run("report out.jsonl --json")).json).toMatchObject({
    total: 5,
    byModel: { mock: 3, large: 2 },
  });
  expect([(await batch.run(BATCH)).code, asked("mock").length]).toEqual([0, 7]);

  batch.write("task.json", { ...JSON.parse(batch.read("task.json")), system: "Another question." });
  expect((await batch.run(retry)).code).toBe(2);
});

test("a retry with the same model asks anew each time, and only for what had stopped before", async () => {
  const batch = await batchOf(2, (request) => (isHard(request) ? MALFORMED : VALID));
  for (const calls of [3, 5]) {
    expect((await batch.run(`${BATCH} --retry-exhausted`)).code).toBe(3);
    expect([batch.results().length, batch.requests.length]).toEqual([2, calls]);
  }
  expect(new Set(batch.requests.map(({ key }) => key)).size).toBe(5);
});
