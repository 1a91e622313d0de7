import type { Outcome } from "../contract/outcome.ts";
import type { RunRequest } from "../contract/request.ts";
import { UsageError } from "../support/errors.ts";
import { isEndedByForce } from "../temporal/errors.ts";
import { checkSameRequest, recordedOutcome } from "../temporal/join.ts";
import { ApplicationFailure, Context } from "../temporal/sdk.ts";

/** Waits for the outcome of a child that an earlier try of its parent started. */
export async function join(
  id: string,
  request: RunRequest,
  unwanted: AbortSignal,
): Promise<Outcome> {
  const { client } = Context.current();
  try {
    await checkSameRequest(client, id, request);
    return await client.withAbortSignal(unwanted, () =>
      recordedOutcome(client.workflow.getHandle(id)),
    );
  } catch (error) {
    if (error instanceof UsageError) throw ApplicationFailure.nonRetryable(error.message);
    if (!isEndedByForce(error)) throw error;
    throw ApplicationFailure.nonRetryable(`${id} ended without an outcome`);
  }
}
