import { BATCH_WORKFLOW, LOOP_WORKFLOW } from "../../contract/names.ts";
import type { Outcome, Progress } from "../../contract/outcome.ts";
import { UsageError } from "../../support/errors.ts";
import { isNotFound } from "../../temporal/errors.ts";
import { runHandle } from "../run-handle.ts";
import type { Session } from "../session.ts";
import { type History, outcomeIn, replayHistory } from "./replay.ts";
import { repliesIn } from "./replies.ts";

export interface RunRecord {
  /** Absent while it runs, and if its workflow was terminated. */
  outcome?: Outcome;
  /** Absent if no worker has decided anything yet. */
  progress?: Progress;
  running: boolean;
  timeLeftMs?: number;
  /** Set if a worker was asked about it and none answered. */
  unserved?: boolean;
  /** The start of each reply and draft, in order. */
  replies: string[];
  taskQueue: string;
}

/** The history that holds an operation: a workflow's own, or for a batch item its segment's. */
export async function fetchHistory(
  { client, name }: Session,
  operation: string,
): Promise<{ id: string; history: History }> {
  for (const id of new Set([operation, operation.replace(/\/[^/]*$/, "")])) {
    try {
      return { id, history: await client.workflow.getHandle(id).fetchHistory() };
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
  throw new UsageError(
    `there is no run with the id "${operation}" on ${name}; "mendloop list" shows the ids, ` +
      "and a batch item's is the operation in its results line",
  );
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
    replies: await repliesIn(client, history, single ? undefined : operation),
  };
  const recorded = single ? await outcomeIn(history, dataConverter) : undefined;
  if (recorded) return { ...record, outcome: recorded, progress: recorded, running: false };

  const open = (await client.workflow.getHandle(id).describe()).status.name === "RUNNING";
  const live = single && open ? await runHandle(client, id).progress() : undefined;
  if (live) return { ...record, progress: live, timeLeftMs: live.timeLeftMs, running: true };

  const progress = (await replayHistory(history, { dataConverter, id })).states.get(operation);
  if (!progress && !single) throw new UsageError(`${id} has no record of the item "${operation}"`);
  const outcome = progress && "status" in progress ? (progress as Outcome) : undefined;
  return { ...record, progress, outcome, running: open && !outcome, unserved: single && open };
}
