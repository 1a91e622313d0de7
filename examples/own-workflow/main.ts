// Your own worker, with mendloop's activities added, running one workflow.
import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Client } from "@temporalio/client";
import { NativeConnection, Worker } from "@temporalio/worker";
import { mendloopPlugin } from "mendloop/worker";
import { evalJob } from "./tasks.js";
import type { sizeEval } from "./workflows.js";

const taskQueue = "evals";
const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const worker = await Worker.create({
  connection,
  taskQueue,
  workflowsPath: fileURLToPath(new URL("workflows.js", import.meta.url)),
  plugins: [mendloopPlugin([evalJob])],
});

const { workflow } = new Client({ connection });
const run = () =>
  workflow.execute<typeof sizeEval>("sizeEval", {
    taskQueue,
    workflowId: randomUUID(),
    args: ["a smoke test"],
  });
console.log(await worker.runUntil(run));
await connection.close();
