import { once } from "node:events";
import getPort from "get-port";
import { LOOPBACK } from "../runtime/embedded/process.ts";
import { UsageError } from "../support/errors.ts";
import { toRegistry } from "../turn/registry.ts";
import { startWorker } from "../worker.ts";
import { configuredConverter, plainClientSettings } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { onInterrupt, type OutputFlags, printResult } from "./output.ts";
import { loadEdited, requireUsable, type TaskFlags } from "./task-flags.ts";
import { rememberTask } from "./task-index.ts";

interface Flags extends TaskFlags, OutputFlags {
  taskQueue: string;
  metrics?: string;
}

const METRICS_PORT = 9464;

export default async function worker(paths: string[], flags: Flags): Promise<number> {
  const { taskQueue } = flags;
  const tasks = [];
  for (const path of paths) {
    for (const task of await loadEdited(path, flags)) {
      await requireUsable(task, path);
      rememberTask(task, path, taskQueue);
      tasks.push(task);
    }
  }
  const names = [...toRegistry(tasks).keys()];
  const metrics = await metricsAddress(flags.metrics);
  const running = await startWorker({
    tasks,
    taskQueue,
    metrics,
    dataConverter: await configuredConverter(),
  });
  const interrupted = onInterrupt("Finishing the calls in flight.");

  const { address, uiUrl, codecUrl } = running;
  const metricsUrl = metrics && `http://${metrics}/metrics`;
  const serving = { tasks: names, taskQueue, address, uiUrl, codecUrl, metricsUrl };
  await printResult(flags, serving, () =>
    [
      `Serving ${names.join(", ")} on the task queue "${taskQueue}" at ${address}`,
      uiUrl && `Temporal UI: ${uiUrl}`,
      codecUrl && plainClientSettings(address, codecUrl),
      metricsUrl && `Metrics: ${metricsUrl}`,
    ]
      .filter(Boolean)
      .join("\n"),
  );
  await Promise.race([once(interrupted, "abort"), running.done]).finally(() => running.stop());
  return EXIT.ok;
}

async function metricsAddress(asked: string | undefined): Promise<string | undefined> {
  if (asked === "off") return undefined;
  // Workers that start together would race for one well-known port.
  if (asked === undefined) return `${LOOPBACK}:${await getPort({ host: LOOPBACK })}`;
  if (/^\d+$/.test(asked)) return `${LOOPBACK}:${asked}`;
  if (/^([\d.]+|\[[\da-f:]+]):\d+$/.test(asked)) return asked;
  throw new UsageError(
    `--metrics: give a port or an IP address with one, such as ${LOOPBACK}:${METRICS_PORT}`,
  );
}
