import { fault } from "../contract/faults.ts";
import { isNotFound } from "../temporal/errors.ts";
import { Context } from "../temporal/sdk.ts";

const UNWANTED = fault("worker_lost", "The worker was told to drop the call.");

const SHORTEST_INTERVAL_MS = 1000;
/** Each heartbeat is a write to the server's database, so a process sends about 50 a second. */
const INTERVAL_MS_PER_ACTIVITY = 20;
const LONGEST_INTERVAL_MS = 7000;
const BEATS_PER_TIMEOUT = 3;

/** How many activities in this process are sending heartbeats. */
let beating = 0;

const intervalAmong = (activities: number) =>
  Math.min(
    Math.max(activities * INTERVAL_MS_PER_ACTIVITY, SHORTEST_INTERVAL_MS),
    LONGEST_INTERVAL_MS,
  );

/** The silence to allow a new run's calls: 3 s, and up to 21 s in a process that has hundreds. */
export function heartbeatTimeoutMs(runsStarting: number): number {
  return BEATS_PER_TIMEOUT * intervalAmong(beating + runsStarting);
}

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
  const timeoutMs = context.info.heartbeatTimeoutMs ?? Infinity;
  const beatLater = (): NodeJS.Timeout =>
    setTimeout(
      () => {
        noteSilence();
        context.heartbeat();
        beat = beatLater();
      },
      Math.min(intervalAmong(beating), timeoutMs / BEATS_PER_TIMEOUT),
    );
  beating += 1;
  let beat = beatLater();
  try {
    await requireNotTimedOut(context);
    const result = await body(unwanted.signal);
    noteSilence();
    if (longestSilenceMs > timeoutMs) await reportDirectly(context, result);
    return result;
  } catch (error) {
    unwanted.abort(UNWANTED);
    throw error;
  } finally {
    beating -= 1;
    clearTimeout(beat);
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
  if (waitedMs <= (info.heartbeatTimeoutMs ?? Infinity) / 2) return;
  // The SDK's own method sends a payload that belongs to no workflow, which cannot be sealed.
  const { cancelRequested } = await client.workflowService.recordActivityTaskHeartbeat({
    namespace: client.options.namespace,
    taskToken: info.taskToken,
  });
  if (cancelRequested) throw new Error("The call was cancelled before it began.");
}
