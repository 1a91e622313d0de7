import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Client } from "@temporalio/client";
import { bundleWorkflowCode, NativeConnection, Worker } from "@temporalio/worker";
import { complete } from "../textbook/index.js";

/** What Temporal alone costs: an eager start, and one activity for each of `calls`. */
export async function floor(address, { baseUrl }) {
  const workflowsPath = fileURLToPath(new URL("workflows.js", import.meta.url));
  const connection = await NativeConnection.connect({ address });
  const taskQueue = randomUUID();
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowBundle: await bundleWorkflowCode({ workflowsPath, preloadModules: [workflowsPath] }),
    activities: { ask: (prompt) => complete(baseUrl, [{ role: "user", content: prompt }]) },
  });
  worker.run().catch(() => {});
  const { workflow } = new Client({ connection });
  return async (prompt, calls) => {
    const options = { taskQueue, workflowId: randomUUID(), requestEagerStart: true };
    return { value: await workflow.execute("floor", { ...options, args: [prompt, calls] }) };
  };
}
