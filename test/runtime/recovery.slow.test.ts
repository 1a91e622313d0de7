import { expect, onTestFinished, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { OwnWorkers } from "../../src/runtime/own-workers.ts";
import { openSession } from "../../src/runtime/session.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { client, connection, workspace } from "../helpers/fixtures.ts";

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
