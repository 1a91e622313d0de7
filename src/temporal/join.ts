// One id, one run: what happens when an id is started again.
import type { Client, WorkflowHandle } from "@temporalio/client";
import { failedOutcomeIn } from "../contract/failure.ts";
import { LOOP_WORKFLOW } from "../contract/names.ts";
import type { Outcome } from "../contract/outcome.ts";
import { requireSameRequest, type RunRequest, type SentRequest } from "../contract/request.ts";
import { startOf } from "./payloads.ts";
import { inputDigestOf } from "./stored-input.ts";

/** Returns the run's task queue, or throws if the id belongs to a different request. */
export async function checkSameRequest(
  client: Client,
  id: string,
  request: RunRequest,
): Promise<string> {
  const start = await startOf<SentRequest>(client, id);
  const first = start.type === LOOP_WORKFLOW ? start.input : undefined;
  requireSameRequest(id, first && withInputDigest(first), withInputDigest(request));
  return start.taskQueue;
}

function withInputDigest({ storedInput, input, ...request }: SentRequest): RunRequest {
  return { ...request, input: inputDigestOf({ input, storedInput }) };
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
