import { fault } from "../contract/faults.ts";
import { isNotFound } from "../temporal/errors.ts";
import { Context } from "../temporal/sdk.ts";

const HEARTBEAT_MS = 1000;
const UNWANTED = fault("worker_lost", "The worker was told to drop the call.");

/** Runs an activity's body with heartbeats. Its signal aborts once nobody wants the result. */
export async function heartbeating<T>(body: (unwanted: AbortSignal) => Promise<T>): Promise<T> {
  const context = Context.current();
  const unwanted = new AbortController();
  context.cancelled.catch(async () => {
    if (!(await willBeAskedAgain(context))) unwanted.abort(UNWANTED);
  });
  const beat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    await requireNotTimedOut(context);
    return await body(unwanted.signal);
  } finally {
    clearInterval(beat);
  }
}

type Activity = ReturnType<typeof Context.current>;

/** A call that the server gave up on, say while this process was suspended, is worth finishing. */
async function willBeAskedAgain({
  cancellationDetails: why,
  client,
  info,
}: Activity): Promise<boolean> {
  if (!why?.notFound && !why?.timedOut) return false;
  const { workflowId, runId } = info.workflowExecution!;
  return client.workflow
    .getHandle(workflowId, runId)
    .describe()
    .then(
      ({ status }) => status.name === "RUNNING",
      (error: unknown) => !isNotFound(error),
    );
}

/** An activity that waited long in this process may already have been given to another. */
async function requireNotTimedOut({ client, info }: Activity): Promise<void> {
  const waitedMs = Date.now() - info.currentAttemptScheduledTimestampMs;
  if (waitedMs > (info.heartbeatTimeoutMs ?? Infinity) / 2)
    await client.activity.heartbeat(info.taskToken);
}
