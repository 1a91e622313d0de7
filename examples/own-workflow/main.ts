// Your own worker, with mendloop's activities added, running one workflow.
import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Client } from "@temporalio/client";
import { NativeConnection, Worker } from "@temporalio/worker";
import { mendloopPlugin, optionsForServer } from "mendloop/worker";
import { evalJob } from "./tasks.js";
import type { sizeEval } from "./workflows.js";

const taskQueue = "evals";
const address = process.env.TEMPORAL_ADDRESS;
const connection = await NativeConnection.connect({ address });
// These seal payloads on mendloop's embedded server, and are empty for any other.
const { dataConverter, interceptors } = optionsForServer(address);
const worker = await Worker.create({
  connection,
  dataConverter,
  interceptors,
  taskQueue,
  workflowsPath: fileURLToPath(new URL("workflows.js", import.meta.url)),
  plugins: [mendloopPlugin([evalJob])],
});

const { workflow } = new Client({ connection, dataConverter });
const run = () =>
  workflow.execute<typeof sizeEval>("sizeEval", {
    taskQueue,
    workflowId: randomUUID(),
    args: ["a smoke test"],
  });
console.log(await worker.runUntil(run));
await connection.close();
