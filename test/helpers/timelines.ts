import { readFileSync } from "node:fs";

export const { cases: TIMELINES } = JSON.parse(
  readFileSync(new URL("../cases/timelines.json", import.meta.url), "utf8"),
);

export const toolCallsOf = ({ dispatchJob }) =>
  dispatchJob && [{ name: "dispatch_job", arguments: dispatchJob }];

/** An outcome and two request counts, in the terms of a case's `expect`. */
export function observed(
  { status, reason, value, attempts, lastError, dispatches },
  modelRequests,
  schedulerRequests,
) {
  const ledger = dispatches.map(({ state }) => state);
  return {
    status,
    reason,
    value,
    attempts,
    lastError: lastError?.code ?? null,
    modelRequests,
    schedulerRequests,
    ledger,
  };
}
