import { expect, onTestFinished, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { OwnWorkers } from "../../src/runtime/own-workers.ts";
import { openSession } from "../../src/runtime/session.ts";
import { outputOf } from "../../src/support/command.ts";
import { startWorker } from "../../src/worker.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { client, collect, connection, workspace } from "../helpers/fixtures.ts";

test("a run whose workflow tasks are lost again and again never waits long for the next", async () => {
  const home = workspace({}, { embedded: true }).path("home");
  const { temporal } = await client({ connection: undefined, home });
  const options = { workflowId: "unlucky", taskQueue: "lossy", workflowTaskTimeout: "1s" };
  await temporal.workflow.start("repairLoop", options);
  const takeAndLose = () =>
    temporal.workflowService.pollWorkflowTaskQueue({
      namespace: "default",
      taskQueue: { name: "lossy" },
    });
  let task;
  do task = await takeAndLose();
  while (task.attempt < 6);
  const { workflowTaskScheduledEventAttributes: scheduled } = task.history.events.findLast(
    (event) => event.workflowTaskScheduledEventAttributes,
  );
  expect(Number(scheduled.startToCloseTimeout.seconds)).toBeLessThanOrEqual(11);
});

test("a worker that could not start, as in an outage, is started when it is next needed", async () => {
  const session = await openSession({ connection: connection() });
  let isDown = true;
  const searchable = async () => (isDown ? Promise.reject(new Error("down")) : false);
  const task = defineTask(evalJob({ model: () => VALID }));
  const own = new OwnWorkers({ ...session, searchable }, [task]);
  onTestFinished(() => own.stop("stop").then(() => session.close()));
  await expect(own.serve()).rejects.toThrow("down");
  expect(own.serves(own.taskQueue)).toBe(false);
  isDown = false;
  await own.serve();
  expect(own.serves(own.taskQueue)).toBe(true);
});

test("a run and a batch whose workflow tasks the server has lost still end, and replay", async () => {
  const folder = workspace({}, { embedded: true });
  const server = { connection: undefined, home: folder.path("home"), taskQueue: "lossy" };
  const task = defineTask(evalJob({ model: () => VALID, limits: { deadline: "1s" } }));
  const items = [{ input: "x" }];
  const before = await client(server);
  await before.start(task, { id: "lost" });
  void collect(before.batch(task, items, { id: "lost" })).catch(() => {});
  await expect.poll(() => before.temporal.workflow.getHandle("lost.1").describe()).toBeDefined();
  await before.close();
  const losing = "DELETE FROM tasks; DELETE FROM tasks_v2; DELETE FROM transfer_tasks";
  const program = `import sqlite3; sqlite3.connect("home/temporal.db").executescript("${losing}")`;
  await outputOf("python3", ["-c", program], { cwd: folder.cwd });

  const worker = await startWorker({ ...server, tasks: [task] });
  onTestFinished(() => worker.stop());
  const after = await client(server);
  const ends = [after.run(task, { id: "lost" }), collect(after.batch(task, items, { id: "lost" }))];
  expect(await Promise.all(ends)).toMatchObject([
    { reason: "deadline" },
    [{ status: "accepted_draft" }],
  ]);
  for (const id of ["lost", "lost.1"]) {
    const { events } = await after.temporal.workflow.getHandle(id).fetchHistory();
    expect(events.some((event) => event.workflowExecutionOptionsUpdatedEventAttributes)).toBe(true);
    expect((await folder.run(`replay ${id} --json`)).json.agrees).toBe(true);
  }
});
