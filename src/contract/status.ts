import type { Outcome, Progress, Success } from "./outcome.ts";

/** Narrows an outcome to the two statuses that carry a value. */
export function succeeded<Value>(outcome: Outcome<Value>): outcome is Success<Value> {
  return outcome.status === "accepted_draft" || outcome.status === "dispatched";
}

export function reasonOf(outcome: Outcome): string | undefined {
  return succeeded(outcome) ? undefined : outcome.reason;
}

/** Whether running the same request again could run a job twice. */
export function mayHaveDispatched({ dispatches }: Pick<Progress, "dispatches">): boolean {
  return dispatches.some(({ state }) => state !== "rejected");
}
