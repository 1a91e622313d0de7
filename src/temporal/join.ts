// One id, one run: what happens when an id is started again.
import type { Client, WorkflowHandle } from "@temporalio/client";
import { UsageError } from "../contract/errors.ts";
import { failedOutcomeIn } from "../contract/failure.ts";
import { canonical } from "../contract/json.ts";
import { LOOP_WORKFLOW } from "../contract/names.ts";
import type { Outcome } from "../contract/outcome.ts";
import { requestSchema, type RunRequest } from "../contract/request.ts";
import { startOf } from "./payloads.ts";

/** Returns the run's task queue, or throws if the id belongs to a different request. */
export async function checkSameRequest(
  client: Client,
  id: string,
  request: RunRequest,
): Promise<string> {
  const start = await startOf<RunRequest>(client, id);
  if (start.type !== LOOP_WORKFLOW || meaningOf(start.input) !== meaningOf(request)) {
    throw new UsageError(`the id "${id}" already belongs to a different request; use a new id`);
  }
  return start.taskQueue;
}

/** Equal for requests that differ only in spelling, such as `10s` and 10000. */
function meaningOf(request: RunRequest): string {
  const { input, draft, dispatch, limits, ...rest } =
    requestSchema.safeParse(request).data ?? request;
  return canonical({
    ...rest,
    input: input ?? null,
    draft: draft ?? null,
    dispatch: dispatch ?? false,
    limits: limits ?? {},
  });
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
