import { setTimeout as sleep } from "node:timers/promises";
import type { ActivityInterceptorsFactory, WorkerOptions } from "@temporalio/worker";
import { heartbeatTimeoutMs } from "../activities/heartbeat.ts";
import { activitiesFor } from "../activities/index.ts";
import type { WorkerTraits } from "../contract/pinned.ts";
import type { AnyTask } from "../task/task.ts";
import { Worker } from "../temporal/sdk.ts";
import { underTrace } from "../tracing/context.ts";
import type { Admission } from "./admission.ts";
import { workflowBundle } from "./bundle.ts";
import type { Session } from "./session.ts";
import { standInHeartbeats } from "./stand-in-heartbeats.ts";

/** Longer than the sticky timeout, after which a task goes to any worker. */
const LAST_TASKS_MS = 1500;

const TUNING = {
  stickyQueueScheduleToStartTimeout: "1s",
  maxHeartbeatThrottleInterval: "500ms",
  // A call in flight ends by its own deadline.
  shutdownGraceTime: "24d",
  // A call is mostly waiting, and one that queues for a slot spends its deadline.
  maxConcurrentActivityTaskExecutions: 1000,
} satisfies Partial<WorkerOptions>;

export interface Serving {
  /** Settles when the worker has stopped, and rejects if it broke. */
  done: Promise<void>;
  /** Takes no new calls, and finishes those in flight. */
  stop(): Promise<void>;
  /** The same, and also records what those calls decide. */
  drain(): Promise<void>;
}

interface ServeOptions extends Pick<WorkerTraits, "skipsMetrics" | "hasPrivateQueue"> {
  taskQueue: string;
  /** That of the client whose worker it is. */
  admission?: Admission;
}

/** Starts a worker for tasks. Whatever could be slow happens before it takes its first run. */
export const serveTasks: typeof startServing = (...args) =>
  // The worker would otherwise do all its runs under the span in which it happened to be made.
  underTrace(undefined, () => startServing(...args));

async function startServing(
  session: Session,
  tasks: readonly AnyTask[],
  { taskQueue, admission, ...known }: ServeOptions,
): Promise<Serving> {
  const { connection, namespace, dataConverter, searchable } = session;
  const traits = async () => ({
    heartbeatMs: heartbeatTimeoutMs(admission?.waiting ?? 0),
    searchable: await searchable(),
    ...known,
  });
  const activities = activitiesFor(tasks, traits);
  const bundle = await workflowBundle("worker-entry", dataConverter?.payloadConverterPath);
  const options = {
    ...TUNING,
    connection,
    namespace,
    dataConverter,
    taskQueue,
    workflowBundle: bundle,
  };
  const { identity } = session.client.options;
  const standIn = standInHeartbeats({ connection: session.connectionOptions, namespace, identity });
  const endingTurns: ActivityInterceptorsFactory = ({ info }) => {
    if (!info.isLocal) admission?.leave(info.workflowExecution!.workflowId);
    return {};
  };
  const interceptors = {
    activity: [endingTurns, standIn.interceptor, ...(session.interceptors?.activity ?? [])],
  };
  const creating = Worker.create({ ...options, activities, identity, interceptors });
  const warming = Promise.all([searchable(), ...tasks.map(({ models }) => models[0]!.load())]);
  warming.catch(() => {});
  const worker = await creating;
  const done = warming.then(
    () => worker.run(),
    async (error: unknown) => worker.runUntil(Promise.reject(error)),
  );
  done.catch(() => {}).finally(() => standIn.stop());
  await warming.catch(() => done);

  const stop = async () => {
    if (worker.getState() === "RUNNING") worker.shutdown();
    await done;
  };

  /** A stopping worker takes no workflow tasks, so a second one records the last results in time. */
  const drain = async () => {
    if (worker.getStatus().numInFlightNonLocalActivities === 0) return stop();
    const stopping = stop();
    stopping.catch(() => {});
    // The SDK allows one worker per queue on a connection.
    const second = await session.connectAgain();
    try {
      const recorder = await Worker.create({
        ...options,
        connection: second,
        activities,
        enableNonLocalActivities: false,
      });
      await recorder.runUntil(stopping.then(() => sleep(LAST_TASKS_MS)));
    } finally {
      await second.close();
    }
  };

  return { done, stop, drain };
}
