import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { buildReport, definePlanTask } from "../../../src/index.ts";
import { ROOT } from "../../helpers/cli.ts";
import { client, model, workspace } from "../../helpers/fixtures.ts";
import {
  BRANCHES,
  FILES,
  GOAL,
  GOOD_PLAN,
  makeRepository,
  SETTINGS,
} from "../../helpers/plan-cases.ts";
import { promptOf } from "../../helpers/servers.ts";

const calls = (call) => ({ toolCalls: [call] });
const finalizes = (plan) => calls({ name: "finalize_plan", arguments: plan });
const toolsOf = ({ body }) => body.tools.map((tool) => tool.function.name);
const [missingEvidence, , missingTests, nonexistentTest] = BRANCHES;

async function planner(script, limits) {
  const server = await model(script);
  const plan = { root: makeRepository(workspace().cwd, FILES), ...SETTINGS };
  const task = definePlanTask({ name: "plan", model: server.model, plan, limits });
  const mendloop = await client({ tasks: [task] });
  return { requests: server.requests, run: (draft) => mendloop.run(task, { input: GOAL, draft }) };
}

describe.each(BRANCHES)("$name", ({ code, draft, action, shows, good, bad }) => {
  test("is repaired by its one action and a good revision, and not by a bad one", async () => {
    const { requests, run } = await planner([
      calls(action),
      finalizes(good),
      calls(action),
      finalizes(bad),
    ]);
    expect(await run(draft)).toMatchObject({
      status: "accepted_draft",
      attempts: 2,
      value: good,
      lastError: { code },
      grounding: { verified: 1, total: 1 },
    });
    expect(requests.map(toolsOf)).toEqual([["finalize_plan", action.name], ["finalize_plan"]]);
    expect(promptOf(requests[1])).toContain(code);
    expect(promptOf(requests[1]).split("It returned:")[1]).toContain(shows);
    expect(await run(draft)).toMatchObject({
      reason: "attempts",
      attempts: 2,
      steps: [{}, {}, { result: "completed" }, { result: "invalid" }],
    });
  });
});

test("the model may finalize first, and may revise at once", async () => {
  const { run } = await planner([finalizes(missingTests.draft), finalizes(GOOD_PLAN)]);
  expect((await run()).steps.map(({ result }) => result)).toEqual(["invalid", "valid"]);
});

test.each([
  ["out_of_scope", { expected_files: ["src/../README.md"], evidence: [] }],
  ["array_type", { tests: "none" }],
])("%s gets a revision with no action", async (code, changes) => {
  const { requests, run } = await planner([finalizes(GOOD_PLAN)]);
  expect((await run({ ...GOOD_PLAN, ...changes })).lastError.code).toBe(code);
  expect(toolsOf(requests[0])).toEqual(["finalize_plan"]);
});

test.each([
  ["A second", [missingTests.action, missingTests.action], 1],
  ["An unrelated", [missingEvidence.action], 0],
])("%s action is not run, and spends the revision", async (_which, actions, ran) => {
  const outcome = await (await planner(actions.map(calls))).run(missingTests.draft);
  expect(outcome).toMatchObject({ reason: "attempts", lastError: { code: "tool_not_allowed" } });
  expect(outcome.steps.filter(({ kind }) => kind === "evidence")).toHaveLength(ran);
});

test("more actions can be allowed", async () => {
  const { run } = await planner(
    [...Array(3).fill(calls(missingTests.action)), finalizes(GOOD_PLAN)],
    { maxEvidenceActions: 3 },
  );
  expect(await run(missingTests.draft)).toMatchObject({
    status: "accepted_draft",
    attempts: 2,
    usage: { modelCalls: 4 },
  });
});

test("a transport failure repeats the completion, and is no repair", async () => {
  const { requests, run } = await planner([
    calls(missingTests.action),
    { http: 503 },
    finalizes(GOOD_PLAN),
  ]);
  const { repair } = await buildReport([await run(missingTests.draft)]);
  expect(requests[2].raw).toBe(requests[1].raw);
  expect(repair).toMatchObject({ repairs: 1, successfulRepairs: 1, meanCallsAfterFirst: 2 });
});

test("a forbidden path stops the run, in a plan or in an action", async () => {
  const { run } = await planner([
    calls({ name: "read_file", arguments: { path: "./src/../deploy/keys.txt" } }),
  ]);
  const stop = { reason: "policy", lastError: { code: "forbidden_path" } };
  expect(await run({ expected_files: ["Deploy/keys.txt"] })).toMatchObject(stop);
  expect(await run(missingEvidence.draft)).toMatchObject(stop);
});

test("actions that succeed in runs that fail are reported apart", async () => {
  const turns = [calls(nonexistentTest.action), finalizes(nonexistentTest.bad)];
  const { run } = await planner([...turns, ...turns]);
  const report = await buildReport([
    await run(nonexistentTest.draft),
    await run(nonexistentTest.draft),
  ]);
  const measures = {
    actionSuccess: { count: 2, of: 2 },
    revisionSuccess: { count: 0, of: 2 },
    runSuccess: { rate: 0 },
    validationFailures: 4,
  };
  expect(report).toMatchObject({ repair: measures, byCategory: { test_nonexistent: measures } });
});

test("the example plans a change to this repository", async () => {
  const { run } = workspace();
  const draft = JSON.parse(readFileSync(`${ROOT}examples/plan/draft.json`, "utf8"));
  const server = await model([
    calls({ name: "related_tests", arguments: { path: "src/validation/read-reply.ts" } }),
    finalizes({ ...draft, tests: ["test/validation/read-reply.test.ts"] }),
  ]);
  const example = `${ROOT}examples/plan`;
  const { code, stdout } = await run(
    `run ${example}/task.yaml --input x --draft ${example}/draft.json --base-url ${server.baseUrl}`,
  );
  expect(promptOf(server.requests[1]).split("It returned:")[1]).toContain(
    "test/validation/read-reply.test.ts",
  );
  expect([code, stdout]).toEqual([0, expect.stringContaining("Claims verified: 1 of 1")]);
});
