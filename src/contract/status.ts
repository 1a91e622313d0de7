import type { Outcome, Progress, Success } from "./outcome.ts";

export const SUCCESSES = ["accepted_draft", "dispatched"] as const;
export const STATUSES = [...SUCCESSES, "repair_exhausted", "failed"] as const;
export const STOP_REASONS = ["deadline", "attempts", "external_work", "policy"] as const;
export const FAILURE_REASONS = [
  "transport",
  "model_rejected",
  "scheduler",
  "task_error",
  "cancelled",
] as const;

export function isOneOf<T>(list: readonly T[], value: unknown): value is T {
  return list.includes(value as T);
}

/** Narrows an outcome to the two statuses that carry a value. */
export function succeeded<Value>(outcome: Outcome<Value>): outcome is Success<Value> {
  return isOneOf(SUCCESSES, outcome.status);
}

export function reasonOf(outcome: Outcome): string | undefined {
  return succeeded(outcome) ? undefined : outcome.reason;
}

/** Whether running the same request again could run a job twice. */
export function mayHaveDispatched({ dispatches }: Pick<Progress, "dispatches">): boolean {
  return dispatches.some(({ state }) => state !== "rejected");
}
