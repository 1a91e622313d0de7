import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client, Connection } from "@temporalio/client";
import { NativeConnection, Worker } from "@temporalio/worker";
import getPort from "get-port";
import { z } from "zod";
import { temporalBinary } from "../../dist/runtime/embedded/binary.js";
import { isListening } from "../../dist/runtime/embedded/process.js";

/** `temporal server start-dev` as it comes: in memory, and untuned. */
export async function stockServer() {
  const port = await getPort();
  const server = spawn(
    await temporalBinary(),
    ["server", "start-dev", "--headless", "--ip=127.0.0.1", `--port=${port}`],
    { stdio: "ignore" },
  );
  process.on("exit", () => server.kill("SIGKILL"));
  const address = `127.0.0.1:${port}`;
  const answers = () =>
    NativeConnection.connect({ address }).then(
      () => true,
      () => false,
    );
  while (!(await isListening(port)) || !(await answers())) await sleep(10);
  return address;
}

export async function complete(baseUrl, messages) {
  const body = JSON.stringify({ model: "mock", messages });
  const response = await fetch(`${baseUrl}/chat/completions`, { method: "POST", body });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return (await response.json()).choices[0].message.content;
}

/** A worker and a client with the SDK's defaults. With an `id`, a second process joins the first's run. */
export async function textbook(address, { baseUrl, schema, deadlineMs, policy, id }) {
  const parser = z
    .fromJSONSchema(schema)
    .refine(({ split }) => !policy || split === "dev", "Use the dev split");
  const activities = {
    async propose(prompt, failure) {
      const repair = failure
        ? [
            { role: "assistant", content: failure.reply },
            { role: "user", content: `Fix this: ${failure.error}` },
          ]
        : [];
      return complete(baseUrl, [{ role: "user", content: prompt }, ...repair]);
    },
    async validate(reply) {
      try {
        return { value: parser.parse(JSON.parse(reply)) };
      } catch (error) {
        return { error: error.message };
      }
    },
  };
  const taskQueue = id ?? randomUUID();
  const workflowsPath = fileURLToPath(new URL("workflows.js", import.meta.url));
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue,
    workflowsPath,
    activities,
  });
  worker.run().catch(() => {});
  const { workflow } = new Client({ connection: await Connection.connect({ address }) });
  return (prompt) =>
    workflow.execute("textbookLoop", {
      taskQueue,
      workflowId: id ?? randomUUID(),
      workflowIdConflictPolicy: "USE_EXISTING",
      args: [prompt, deadlineMs],
    });
}
