import { expect, test } from "vitest";
import { createClient, defineTask } from "../../src/index.ts";
import { startWorker } from "../../src/worker.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";

test.each([createClient, startWorker])("%o refuses maxCost with no known price", async (open) => {
  const task = defineTask(evalJob({ model: () => VALID, limits: { maxCost: 1 } }));
  await expect(open({ tasks: [task] })).rejects.toThrow("a limit on cost needs a price");
});
