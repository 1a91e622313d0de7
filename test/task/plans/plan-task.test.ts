import { describe, expect, test } from "vitest";
import { definePlanTask } from "../../../src/index.ts";
import { createTestClient, scriptedModel } from "../../../src/testing/index.ts";
import { compileJsonSchema } from "../../../src/validation/json-schema.ts";
import { model as modelServer, workspace } from "../../helpers/fixtures.ts";
import {
  BRANCHES,
  FILES,
  GOAL,
  GOOD_PLAN,
  makeRepository,
  SETTINGS,
} from "../../helpers/plan-cases.ts";

const [missingEvidence, ungrounded, missingTests, , noRelatedTest] = BRANCHES;
const calls = (call) => ({ toolCalls: [call] });
const finalizes = (plan) => calls({ name: "finalize_plan", arguments: plan });

async function run(script, request, settings?) {
  const model = scriptedModel(script);
  const plan = { root: makeRepository(workspace().cwd, FILES), ...SETTINGS, ...settings };
  const task = definePlanTask({ name: "plan", model, plan });
  const outcome = await createTestClient().run(task, { input: GOAL, ...request });
  const fieldsOf = (index) => model.requests[0].tools[index].parameters.properties;
  return { outcome, requests: model.requests, fieldsOf };
}

describe("the grammar", () => {
  test("holds an action and the evidence to files that may be read, and leaves a quote free", async () => {
    const { requests, fieldsOf } = await run([finalizes(GOOD_PLAN)], { draft: ungrounded.draft });
    const paths = [".gitignore", "src/cart.ts", "src/tax.ts", "test/cart.test.ts"];
    expect([requests[0].toolChoice, fieldsOf(1).path.enum]).toEqual(["required", paths]);
    expect(fieldsOf(0).evidence.items.properties).toMatchObject({ path: { enum: paths } });
    expect(fieldsOf(0).evidence.items.properties.quote).toEqual({ type: "string" });
  });

  test.each([
    ["real tests", missingTests, ["test/cart.test.ts"]],
    ["any name, where a new test is needed", noRelatedTest, undefined],
  ])("allows %s", async (_what, { draft, good }, tests) => {
    expect((await run([finalizes(good)], { draft })).fieldsOf(0).tests.items.enum).toEqual(tests);
  });
});

test("a revision may give only the part that was wrong", async () => {
  const { outcome, fieldsOf } = await run([finalizes({ tests: GOOD_PLAN.tests })], {
    draft: missingTests.draft,
  });
  expect([outcome.value, Object.keys(fieldsOf(0))]).toEqual([GOOD_PLAN, ["tests"]]);
});

test("with no draft the model may read one file first, and still sees it in the repair", async () => {
  const script = [calls(missingEvidence.action), finalizes(ungrounded.draft), finalizes(GOOD_PLAN)];
  const { outcome, requests } = await run(script);
  expect(outcome).toMatchObject({ status: "accepted_draft", attempts: 2 });
  expect(requests.map(({ tools }) => tools.length)).toEqual([2, 1, 1]);
  expect(
    requests.map(({ messages }) => JSON.stringify(messages).includes("export function total")),
  ).toEqual([false, true, true]);
});

describe.each([
  ["by their names", {}],
  ["by placeholders", { scope: ["src/**", "test/**", "{{input.scope}}"] }],
])("the input's scope and criteria, %s,", (_how, settings) => {
  const errorOf = async (input, changes?) => {
    const request = { input: { goal: GOAL, ...input }, draft: { ...GOOD_PLAN, ...changes } };
    return (await run([], { ...request, limits: { maxAttempts: 1 } }, settings)).outcome.lastError
      ?.code;
  };

  test("narrow the task's own, and never widen it", async () => {
    expect(await errorOf({ scope: ["src/cart.ts"] })).toBeUndefined();
    expect(await errorOf({ scope: "src/tax.ts" })).toBe("out_of_scope");
    expect(await errorOf({ scope: ["**"] }, { expected_files: ["README.md"] })).toBe(
      "out_of_scope",
    );
  });

  test("add to the task's own", async () => {
    expect(await errorOf({ scope: "src", acceptance: ["Tax is unchanged"] })).toBe(
      "acceptance_missing",
    );
  });
});

test("a placeholder inside a glob is refused", async () => {
  await expect(run([], {}, { scope: ["src/{{input.part}}/**"] })).rejects.toThrow(
    "nothing but a field",
  );
});

test("a compatible server is given each call as the schema of its reply, and may answer in it", async () => {
  const { action, draft } = missingEvidence;
  const server = await modelServer([JSON.stringify({ call: action }), JSON.stringify(GOOD_PLAN)]);
  const plan = { root: makeRepository(workspace().cwd, FILES), ...SETTINGS };
  const task = definePlanTask({ name: "plan", model: server.model, plan });
  const outcome = await createTestClient().run(task, { input: GOAL, draft });
  expect(outcome.steps.map(({ result }) => result)).toEqual([
    "invalid",
    "asked_evidence",
    "completed",
    "valid",
  ]);
  const errorsIn = compileJsonSchema(server.requests[0].body.response_format.json_schema.schema);
  const reading = (path) => errorsIn({ call: { ...action, arguments: { path } } }).length === 0;
  expect(["src/cart.ts", "src/basket.ts"].map(reading)).toEqual([true, false]);
});
