import type { Proposal } from "../contract/calls.ts";
import { UsageError } from "../contract/errors.ts";
import { BATCH_WORKFLOW, LOOP_WORKFLOW } from "../contract/names.ts";
import type { Outcome, Progress } from "../contract/outcome.ts";
import { isNotFound } from "../temporal/errors.ts";
import { decodeFirst } from "../temporal/payloads.ts";
import { runHandle } from "../temporal/run-handle.ts";
import type { Session } from "../temporal/session.ts";
import { type History, outcomeIn, replayHistory, stateOf } from "./replay.ts";

export interface RunRecord {
  /** Absent while it runs, and if its workflow was terminated. */
  outcome?: Outcome;
  /** Absent if no worker has decided anything yet. */
  progress?: Progress;
  running: boolean;
  timeLeftMs?: number;
  /** The start of each reply, in the order of the model and draft steps. */
  replies: (string | undefined)[];
  taskQueue: string;
}

/** The history that holds an operation: a workflow's own, or for a batch item its segment's. */
export async function fetchHistory(
  { client }: Session,
  operation: string,
): Promise<{ id: string; history: History }> {
  for (const id of new Set([operation, operation.replace(/\/[^/]*$/, "")])) {
    try {
      return { id, history: await client.workflow.getHandle(id).fetchHistory() };
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
  throw new UsageError(`there is no run with the id "${operation}"; "mendloop list" shows the ids`);
}

/** Needs no worker: what the history does not state is found by replaying it. */
export async function readRun(session: Session, operation: string): Promise<RunRecord> {
  const { client, dataConverter } = session;
  const { id, history } = await fetchHistory(session, operation);
  const started = history.events![0]!.workflowExecutionStartedEventAttributes!;
  const type = started.workflowType?.name;
  const single = type === LOOP_WORKFLOW && id === operation;
  if (!single && (type !== BATCH_WORKFLOW || id === operation)) {
    const advice =
      type === BATCH_WORKFLOW
        ? "give an item's operation"
        : "an inline loop's outcome is with the workflow that ran it";
    throw new UsageError(
      `"${operation}" is not one run, but a workflow of type ${type}; ${advice}`,
    );
  }
  const record = {
    taskQueue: started.taskQueue?.name ?? "",
    replies: single ? await repliesIn(session, history) : [],
  };
  const recorded = single ? await outcomeIn(history, dataConverter) : undefined;
  if (recorded) return { ...record, outcome: recorded, progress: recorded, running: false };

  const open = (await client.workflow.getHandle(id).describe()).status.name === "RUNNING";
  const live = single && open ? await runHandle(client, id).progress() : undefined;
  if (live) return { ...record, progress: live, timeLeftMs: live.timeLeftMs, running: true };

  const { decisions } = await replayHistory(history, { dataConverter, id });
  const progress = decisions.map(stateOf).findLast((state) => state.operation === operation);
  if (!progress && !single) throw new UsageError(`${id} has no record of the item "${operation}"`);
  const outcome = progress && "status" in progress ? (progress as Outcome) : undefined;
  return { ...record, progress, outcome, running: open && !outcome };
}

async function repliesIn(
  { client }: Session,
  { events }: History,
): Promise<(string | undefined)[]> {
  const calls = events!.filter(
    (event) => event.activityTaskScheduledEventAttributes?.activityType?.name === "mendloopPropose",
  );
  return Promise.all(
    calls.map(async ({ eventId }) => {
      const ends = events!.map((event) => event.activityTaskCompletedEventAttributes);
      const completed = ends.find((end) => String(end?.scheduledEventId) === String(eventId));
      return completed
        ? (await decodeFirst<Proposal>(client.options.loadedDataConverter, completed.result))
            .excerpt
        : undefined;
    }),
  );
}
