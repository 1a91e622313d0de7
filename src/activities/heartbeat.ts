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
  let [beatAt, longestSilenceMs] = [Date.now(), 0];
  const noteSilence = () =>
    ([beatAt, longestSilenceMs] = [Date.now(), Math.max(longestSilenceMs, Date.now() - beatAt)]);
  const beat = setInterval(() => (noteSilence(), context.heartbeat()), HEARTBEAT_MS);
  try {
    await requireNotTimedOut(context);
    const result = await body(unwanted.signal);
    noteSilence();
    if (longestSilenceMs > (context.info.heartbeatTimeoutMs ?? Infinity))
      await reportDirectly(context, result);
    return result;
  } catch (error) {
    unwanted.abort(UNWANTED);
    throw error;
  } finally {
    clearInterval(beat);
  }
}

type Activity = ReturnType<typeof Context.current>;

/** The SDK drops the result of an activity that it has not heard from, even one that the server has. */
async function reportDirectly({ client, info }: Activity, result: unknown): Promise<void> {
  await client.activity
    .complete({ ...info.workflowExecution!, activityId: info.activityId }, result)
    .catch(() => {});
}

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
