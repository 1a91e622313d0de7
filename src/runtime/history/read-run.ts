import { BATCH_WORKFLOW, LOOP_WORKFLOW } from "../../contract/names.ts";
import type { Outcome, Progress } from "../../contract/outcome.ts";
import { UsageError } from "../../support/errors.ts";
import { ignoreNotFound } from "../../temporal/errors.ts";
import {
  beginningOf,
  fetchRecorded,
  isClosing,
  outcomeIn,
  type Recorded,
} from "../../temporal/records.ts";
import { runHandle } from "../run-handle.ts";
import type { Session } from "../session.ts";
import { resultsIn, wholeResult } from "./item-results.ts";
import { replayFaithfully } from "./replay.ts";

export interface RunRecord {
  /** Absent while it runs, and if its workflow was terminated. */
  outcome?: Outcome;
  /** Absent if no worker has decided anything yet. */
  progress?: Progress;
  running: boolean;
  timeLeftMs?: number;
  /** Set if a worker was asked about it and none answered. */
  unserved?: boolean;
  taskQueue: string;
}

/** The history that holds an operation: a workflow's own, or for a batch item its segment's. */
export async function historyOf({ client, name }: Session, operation: string): Promise<Recorded> {
  for (const id of new Set([operation, operation.replace(/\/[^/]*$/, "")])) {
    const recorded = await fetchRecorded(client, id).catch(ignoreNotFound);
    if (recorded) return recorded;
  }
  throw new UsageError(
    `there is no run with the id "${operation}" on ${name}; "mendloop list" shows the ids, ` +
      "and a batch item's is the operation in its results line",
  );
}

/** Needs no worker: what the history does not state is found by replaying it. */
export async function readRun(recorded: Recorded, operation: string): Promise<RunRecord> {
  const { client, workflowId, events } = recorded;
  const { type, taskQueue } = beginningOf(recorded);
  const single = type === LOOP_WORKFLOW && workflowId === operation;
  if (!single && (type !== BATCH_WORKFLOW || workflowId === operation)) {
    const advice =
      type === BATCH_WORKFLOW
        ? "give an item's operation"
        : "an inline loop's outcome is with the workflow that ran it";
    throw new UsageError(
      `"${operation}" is not one run, but a workflow of type ${type}; ${advice}`,
    );
  }
  const stated = await (single ? outcomeIn(recorded) : itemIn(recorded, operation));
  if (stated) return { taskQueue, outcome: stated, progress: stated, running: false };

  const open = !events.some(isClosing);
  const live = single && open ? await runHandle({ client }, workflowId).progress() : undefined;
  if (live) return { taskQueue, progress: live, timeLeftMs: live.timeLeftMs, running: true };

  const progress = (await replayFaithfully(recorded)).states.get(operation);
  if (!progress && !single)
    throw new UsageError(`${workflowId} has no record of the item "${operation}"`);
  const outcome = progress && "status" in progress ? (progress as Outcome) : undefined;
  return { taskQueue, progress, outcome, running: open && !outcome, unserved: single && open };
}

async function itemIn(segment: Recorded, operation: string): Promise<Outcome | undefined> {
  const result = (await resultsIn(segment)).find((each) => each.operation === operation);
  return result && wholeResult(segment.client, result);
}
