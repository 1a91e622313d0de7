import { expect, test } from "vitest";
import { evalJob, job, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { jsonl, model, parseLines, workspace } from "../helpers/fixtures.ts";
import { BRANCHES, FILES, makeRepository, SETTINGS } from "../helpers/plan-cases.ts";
import { promptOf } from "../helpers/servers.ts";

/** The small model gets odd items wrong, and mends them only when told what was wrong. */
function answer(request) {
  const prompt = promptOf(request);
  const odd = Number(/"id":(\d+)/.exec(prompt)[1]) % 2 === 1;
  if (request.body.model === "large" || !odd) return VALID;
  if (prompt.includes("JSON Patch"))
    return '[{"op": "replace", "path": "/num_samples", "value": 500}]';
  return prompt.includes("int_type") ? job("dev", 1) : MALFORMED;
}

test("a model on another server is not sent the task's key", async () => {
  const [own, other] = [await model(() => VALID), await model(() => VALID)];
  const { run } = workspace({
    "task.json": evalJob({ model: { ...own.model, apiKeyEnv: "MODEL_KEY" } }),
    "items.jsonl": jsonl([{ id: 1 }]),
  });
  const models = `here,again@${own.baseUrl},there@${other.baseUrl}`;
  await run(`experiment task.json items.jsonl --out out --models ${models}`, {
    env: { MODEL_KEY: "k-123" },
  });
  const sentTo = ({ requests }) => requests.map(({ headers }) => headers.authorization);
  expect([sentTo(own), sentTo(other)]).toEqual([["Bearer k-123", "Bearer k-123"], [undefined]]);
});

test("each failure is paid for once and forked into every arm, and a second go pays nothing", async () => {
  const server = await model(answer);
  const items = Array.from({ length: 30 }, (_, id) => ({ id, expected: { num_samples: 500 } }));
  const { run, read } = workspace({
    "task.json": evalJob({ model: server.model, limits: { maxAttempts: 3 } }),
    "items.jsonl": jsonl(items),
  });
  const command =
    "experiment task.json items.jsonl --out out --models small,large --concurrency 1 --arms feedback,resample,bare,patch";
  const { code, json } = await run(`${command} --json`);
  const [small, large] = json.models;
  expect([code, server.requests.length]).toEqual([0, 60 + 15 * (1 + 1 + 2 + 2)]);
  expect(
    small.arms.map(({ arm, valid, correct, rounds }) => [
      arm,
      valid.count,
      correct.count,
      rounds.map(({ of }) => of),
    ]),
  ).toEqual([
    ["feedback", 30, 15, [15]],
    ["resample", 15, 15, [15, 15]],
    ["bare", 15, 15, [15, 15]],
    ["patch", 30, 30, [15]],
  ]);
  expect(small.comparisons[0]).toMatchObject({
    first: "feedback",
    second: "resample",
    difference: 1,
    verdict: "better",
  });
  expect(large).toMatchObject({
    firstValid: { rate: 1 },
    comparisons: expect.arrayContaining([expect.objectContaining({ verdict: "cannot_tell" })]),
  });

  const firstArms = parseLines(read("out/arms.jsonl")).filter((_, index) => index % 4 === 0);
  expect(new Set(firstArms.map(({ item }) => JSON.parse(item)[2])).size).toBeGreaterThan(2);
  expect(read("out/report.html")).toContain("<svg");
  expect((await run(command)).stdout).toMatch(
    /feedback is better.*too few failures to tell; about [\d,]+ items/s,
  );
  expect(server.requests).toHaveLength(150);
});

test("a model that only calls the wrong tool is repaired in no arm", async () => {
  const server = await model(() => ({ toolCalls: [{ name: "other", arguments: VALID }] }));
  const { run } = workspace({
    "task.json": evalJob({ model: server.model, answerTool: "submit" }),
    "items.jsonl": jsonl([{ id: 1 }]),
  });
  const { arms } = (await run("experiment task.json items.jsonl --out out --json")).json.models[0];
  expect(arms.map(({ arm, repaired }) => [arm, repaired.count, repaired.of])).toEqual(
    ["auto", "fields", "hint", "feedback", "resample", "bare", "patch"].map((arm) => [arm, 0, 1]),
  );
  expect(server.requests).toHaveLength(1 + arms.length);
});

test("a first reply that loops is stopped and forked, and no arm quotes it", async () => {
  const server = await model((_request, index) =>
    index > 0 ? VALID : { reply: "[", loop: "7, " },
  );
  const { run } = workspace({
    "task.json": evalJob({ model: server.model }),
    "items.jsonl": jsonl([{ id: 1 }]),
  });
  const { json } = await run(
    "experiment task.json items.jsonl --out out --arms auto,feedback --json",
  );
  expect(json.models[0].arms.map(({ byCategory }) => Object.keys(byCategory))).toEqual([
    ["runaway"],
    ["runaway"],
  ]);
  expect(server.requests.filter(({ raw }) => raw.includes("7, 7"))).toEqual([]);
});

test("a plan task compares one, two and three evidence actions by error", async () => {
  const [{ draft, action, good }] = BRANCHES;
  const server = await model((request) => {
    const prompt = promptOf(request);
    const reads = prompt.split("It returned:").length - 1;
    const plan = !prompt.includes("rejected") ? draft : reads === 2 ? good : undefined;
    return { toolCalls: [plan ? { name: "finalize_plan", arguments: plan } : action] };
  });
  const { run, path } = workspace({
    "task.json": { name: "plan", model: server.model, plan: { root: "repo", ...SETTINGS } },
    "goals.jsonl": '"a"\n"b"\n',
  });
  makeRepository(path("repo"), FILES);
  const { json } = await run(
    "experiment task.json goals.jsonl --out out --arms evidence-1,evidence-2,evidence-3 --json",
  );
  expect(
    json.models[0].arms.map(({ byCategory }) => byCategory.evidence_missing.revisionSuccess.count),
  ).toEqual([0, 2, 2]);
});
