import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  CancellationScope,
  condition,
  isCancellation,
  proxyLocalActivities,
  scheduleActivity,
  sleep,
  TimeoutFailure,
} from "@temporalio/workflow";
import type { Activities } from "../../contract/activities.ts";
import type { Call } from "../../contract/calls.ts";
import { type Fault, fault } from "../../contract/faults.ts";
import type { WorkerTraits } from "../../contract/pinned.ts";
import type { Clock, Ports } from "../../loop/ports.ts";
import { messageOf } from "../../support/errors.ts";

/** Lets a worker report a call that it cut off at the deadline before the server times it out. */
const GRACE_MS = 2000;

/** They take no time, and end with their worker. Only a process that stood still could pass this. */
export const LOCAL_ACTIVITY_TIMEOUT = "1h";

export const local = proxyLocalActivities<Activities>({
  startToCloseTimeout: LOCAL_ACTIVITY_TIMEOUT,
  retry: { maximumAttempts: 2, initialInterval: 10 },
});

/** Looks the task up on the worker. It is a local activity, so it may call nothing that costs. */
export const pin: Activities["mendloopPin"] = (request) =>
  CancellationScope.nonCancellable(() => local.mendloopPin(request)).catch((error: unknown) => ({
    ...fault("bad_task", `The worker could not look up the task: ${messageOf(error)}`),
    heartbeatMs: 0,
    searchable: false,
  }));

/** Runs `body` with ports on workflow time. When it ends, so do its timers and activities. */
export async function withPorts<T>(
  traits: WorkerTraits,
  body: (ports: Ports) => Promise<T>,
): Promise<T> {
  const activity =
    <Result>(name: keyof Activities) =>
    (call: Call, summary: string) =>
      scheduleActivity<Result>(name, [call], {
        ...activityOptions(traits, call.expiresAt),
        summary,
      }).catch(faultOf);
  const scope = new CancellationScope();
  try {
    return await scope.run(() =>
      body({
        clock: workflowClock(scope),
        prepare: activity("mendloopPrepare"),
        propose: activity("mendloopPropose"),
        gather: activity("mendloopGather"),
        dispatch: activity("mendloopDispatch"),
      }),
    );
  } finally {
    scope.cancel();
  }
}

export function activityOptions({ heartbeatMs }: WorkerTraits, expiresAt: number): ActivityOptions {
  return {
    scheduleToCloseTimeout: Math.max(expiresAt - Date.now(), 0) + GRACE_MS,
    heartbeatTimeout: heartbeatMs,
    // The loop is the only layer that retries, so that it can count every request.
    retry: { maximumAttempts: 1 },
    cancellationType: ActivityCancellationType.TRY_CANCEL,
  };
}

export function faultOf(error: unknown): Fault {
  if (isCancellation(error)) return fault("expired", "The call was cancelled.");
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (cause instanceof TimeoutFailure && cause.timeoutType !== "HEARTBEAT") {
    return fault("expired", "No worker finished the call in time.");
  }
  return fault("worker_lost", `The call was lost with its worker: ${messageOf(cause)}`);
}

function workflowClock(scope: CancellationScope): Clock {
  let timer: Promise<unknown> | undefined;
  let rang = false;
  return {
    now: () => Date.now(),
    random: () => Math.random(),
    sleep: (ms) => sleep(ms, { summary: "backoff" }).catch(ignore),
    cancelled: () => scope.consideredCancelled,
    // A condition, unlike a race, is judged after everything in the activation has been delivered.
    async until<T>(deadlineAt: number, work: Promise<T>) {
      timer ??= sleep(deadlineAt - Date.now(), { summary: "deadline" }).then(
        () => (rang = true),
        ignore,
      );
      let done: { result: T } | undefined;
      void work.then((result) => (done = { result }));
      await condition(() => done !== undefined || rang).catch(ignore);
      return done?.result;
    },
  };
}

/** Cancellation rejects whatever is waiting; the loop learns of it from `cancelled()`. */
function ignore(): void {}
