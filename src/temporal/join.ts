// One id, one run: what happens when an id is started again.
import type { Client, WorkflowHandle } from "@temporalio/client";
import { failedOutcomeIn } from "../contract/failure.ts";
import { LOOP_WORKFLOW } from "../contract/names.ts";
import type { Outcome } from "../contract/outcome.ts";
import { requireSameRequest, type RunRequest } from "../contract/request.ts";
import { startOf } from "./payloads.ts";

/** Returns the run's task queue, or throws if the id belongs to a different request. */
export async function checkSameRequest(
  client: Client,
  id: string,
  request: RunRequest,
): Promise<string> {
  const start = await startOf<RunRequest>(client, id);
  requireSameRequest(id, start.type === LOOP_WORKFLOW ? start.input : undefined, request);
  return start.taskQueue;
}

/** Waits for a run's end, and gives its outcome whether the workflow completed or failed. */
export async function recordedOutcome(handle: WorkflowHandle): Promise<Outcome> {
  try {
    return (await handle.result()) as Outcome;
  } catch (error) {
    const failed = failedOutcomeIn(error);
    if (failed) return failed;
    throw error;
  }
}
