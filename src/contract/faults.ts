import type { Feature } from "./messages.ts";

/**
 * Everything that can go wrong with a call, other than the reply itself.
 *
 * `cure` is what could fix it: `retry` the same call, `resend` it without a feature, change this
 * `request`, change the `setup` (so every other call will fail too), or change the `task`'s code.
 * `cost` is what the provider may have seen: nothing `unsent`, a request that was `free`, or one of
 * `unknown` price.
 */
export const FAULTS = {
  rate_limited: { cure: "retry", cost: "free" },
  server_error: { cure: "retry", cost: "free" },
  unreachable: { cure: "retry", cost: "free" },
  connection_lost: { cure: "retry", cost: "unknown" },
  stalled: { cure: "retry", cost: "unknown" },
  interrupted: { cure: "retry", cost: "unknown" },
  worker_lost: { cure: "retry", cost: "unknown" },
  expired: { cure: "retry", cost: "unknown" },
  not_started: { cure: "retry", cost: "unsent" },
  feature_refused: { cure: "resend", cost: "free" },
  unauthorized: { cure: "setup", cost: "free" },
  quota_spent: { cure: "setup", cost: "free" },
  model_missing: { cure: "setup", cost: "free" },
  context_overflow: { cure: "request", cost: "free" },
  content_flagged: { cure: "request", cost: "free" },
  bad_request: { cure: "request", cost: "free" },
  bad_task: { cure: "task", cost: "unsent" },
  task_changed: { cure: "task", cost: "unsent" },
  task_threw: { cure: "task", cost: "unknown" },
} as const;

export type FaultCode = keyof typeof FAULTS;

export interface Fault {
  kind: "fault";
  code: FaultCode;
  message: string;
  retryAfterMs?: number;
  /** With `feature_refused`: what to leave out. */
  refused?: Feature;
}

export function fault(code: FaultCode, message: string, retryAfterMs?: number): Fault {
  return { kind: "fault", code, message, retryAfterMs };
}

export const EXPIRED = fault("expired", "The deadline passed during the call.");
export const NOT_STARTED = fault("not_started", "The deadline passed before the call began.");

export function traitsOf(code: string | undefined): (typeof FAULTS)[FaultCode] | undefined {
  return code !== undefined && Object.hasOwn(FAULTS, code) ? FAULTS[code as FaultCode] : undefined;
}
