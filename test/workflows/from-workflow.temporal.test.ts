import { bundleWorkflowCode, DefaultLogger, Worker } from "@temporalio/worker";
import { beforeAll, expect, test, vi } from "vitest";
import { defineTask } from "../../src/index.ts";
import { searchability } from "../../src/temporal/search-attributes.ts";
import { scriptedModel } from "../../src/testing/index.ts";
import { createActivities, mendloopPlugin } from "../../src/worker.ts";
import { ROOT } from "../helpers/cli.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";
import { client, unique } from "../helpers/fixtures.ts";

let workflowBundle;
beforeAll(async () => {
  workflowBundle = await bundleWorkflowCode({
    workflowsPath: `${ROOT}test/helpers/parent-workflows.ts`,
    logger: new DefaultLogger("ERROR"),
  });
});

async function parent(
  type,
  {
    script,
    deadline = "30s",
    args = [],
    retry,
    adding = (tasks) => ({ plugins: [mendloopPlugin(tasks)] }),
  },
) {
  const model = scriptedModel(script);
  const sent = [];
  const task = defineTask(
    evalJob({
      model,
      scheduler: (_job, { key }) => sent.push(key),
      limits: { deadline, maxDispatches: 1 },
    }),
  );
  const { temporal } = await client();
  const [taskQueue, workflowId] = [unique("own"), unique("parent")];
  const worker = await Worker.create({
    connection: temporal.connection,
    taskQueue,
    workflowBundle,
    ...adding([task]),
  });
  const request = { task: task.name, dispatch: true };
  const result = await worker.runUntil(
    temporal.workflow.execute(type, { taskQueue, workflowId, retry, args: [request, ...args] }),
  );
  return { result, sent, workflowId, calls: model.requests.length, temporal };
}

test("two inline loops in an old workflow each get their own deadline and keys", async () => {
  const script = Array(2).fill({ after: 1100, text: VALID });
  const { result, sent, workflowId } = await parent("twoInline", { script, deadline: "2s" });
  expect(result).toMatchObject(
    ["a", "b"].map((key) => ({ status: "dispatched", operation: `${workflowId}/${key}` })),
  );
  expect(sent).toEqual([`${workflowId}/a/dispatch-1`, `${workflowId}/b/dispatch-1`]);
});

test.each([false, true])(
  "a parent's retries repeat no attempt and no job (inline: %s)",
  async (inline) => {
    const { result, sent, calls } = await parent("failsTwice", {
      script: [MALFORMED, VALID],
      args: [inline],
      retry: { initialInterval: 10 },
    });
    expect([result.status, calls, sent.length]).toEqual(["dispatched", 2, 1]);
  },
);

test.each([false, true])("a request over 1 MB fails as a value (inline: %s)", async (inline) => {
  const { result, calls } = await parent("withInputOf", { script: [], args: [5e6, inline] });
  expect([result.reason, calls]).toEqual(["task_error", 0]);
  expect(result.message).toMatch(/limit of 1 MB.*takes 20 MB/);
});

test("a failed child comes back as a value, through the activity factory too", async () => {
  const adding = (tasks) => ({ activities: createActivities(tasks) });
  const { result, calls } = await parent("failsTwice", {
    script: [{ http: 401 }],
    retry: { initialInterval: 10 },
    adding,
  });
  expect([result.reason, calls]).toEqual(["model_rejected", 1]);
});

test("where the search attributes cannot be registered, runs work and the worker says so once", async () => {
  const said = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const elsewhere = await client({ namespace: "not-there" });
  const searchable = searchability(() => elsewhere.temporal);
  const adding = (tasks) => ({ activities: createActivities(tasks, { searchable }) });
  const { result, temporal } = await parent("failsTwice", {
    script: [VALID],
    retry: { initialInterval: 10 },
    adding,
  });
  await searchable();
  const advice = said.mock.calls.filter(([text]) => text.includes("search-attribute create"));
  said.mockRestore();
  const { searchAttributes } = await temporal.workflow.getHandle(result.operation).describe();
  expect([result.status, advice.length, "MendloopTask" in searchAttributes]).toEqual([
    "dispatched",
    1,
    false,
  ]);
});
