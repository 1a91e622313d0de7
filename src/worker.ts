// The `mendloop/worker` entry.
import "./support/refuse-bundling.ts";
import type { WorkerPlugin } from "@temporalio/worker";
import { type ActivityOptions, createActivities } from "./activities/index.ts";
import { DEFAULT_TASK_QUEUE } from "./contract/names.ts";
import { serveTasks } from "./runtime/serving.ts";
import { openSession, type SessionOptions } from "./runtime/session.ts";
import { type AnyTask, requireRunnable } from "./task/task.ts";

export { type ActivityOptions, createActivities };
export { optionsForServer } from "./runtime/embedded/protection.ts";

export interface WorkerOptions extends SessionOptions {
  tasks: readonly AnyTask[];
  /** Default `mendloop`. */
  taskQueue?: string;
}

export interface RunningWorker {
  /** The server's address, and its UI's if it is the embedded one. */
  address: string;
  uiUrl?: string;
  /** On the embedded server, the codec server through which plain Temporal clients seal payloads. */
  codecUrl?: string;
  /** Settles once the worker has stopped, and rejects if it broke. */
  done: Promise<void>;
  /** Takes no new calls, and finishes those in flight. */
  stop(): Promise<void>;
}

/** Serves tasks until it is stopped. It resolves once it is ready for runs. */
export async function startWorker({
  tasks,
  taskQueue = DEFAULT_TASK_QUEUE,
  ...options
}: WorkerOptions): Promise<RunningWorker> {
  for (const task of tasks) await requireRunnable(task);
  const session = await openSession(options);
  try {
    const serving = await serveTasks(session, tasks, { taskQueue });
    let stopping: Promise<void> | undefined;
    const stop = () => (stopping ??= serving.drain().finally(() => session.close()));
    return {
      address: session.address,
      uiUrl: session.uiUrl,
      codecUrl: session.codecUrl,
      done: serving.done.finally(() => void stop().catch(() => {})),
      stop,
    };
  } catch (error) {
    await session.close();
    throw error;
  }
}

/** Adds mendloop's activities to a worker of your own, and changes nothing else. */
export function mendloopPlugin(tasks: readonly AnyTask[], options?: ActivityOptions): WorkerPlugin {
  const activities = createActivities(tasks, options);
  return {
    name: "mendloop",
    configureWorker: (worker) => ({
      ...worker,
      activities: { ...worker.activities, ...activities },
    }),
  };
}
