import type { SendResult } from "../contract/calls.ts";

export interface SendContext {
  /** The same for every try at this job. */
  key: string;
  /** The run's deadline, in milliseconds since the epoch. */
  expiresAt: number;
  signal: AbortSignal;
  /** From an earlier `held` result. */
  ticket?: string;
}

/** What a scheduler can say of a key. */
export interface JobStatus {
  /**
   * `never_ran` is a promise that there is no job and never was. `no_record` is not: the job may
   * have run and been forgotten, or its submission may still be on its way.
   */
  state:
    | "held"
    | "pending"
    | "running"
    | "finished"
    | "cancelled"
    | "exists"
    | "never_ran"
    | "no_record";
  detail: string;
  /** Set if a duplicate that will never run is still queued under the key. `cancel` removes it. */
  hasDuplicate?: boolean;
}

export interface Scheduler<Job = unknown> {
  /** Whether a key's job runs once however often it is sent. Only then is a lost send repeated. */
  deduplicates?: boolean;
  /** One try, with no retries. A throw means `unknown`. */
  send(job: Job, context: SendContext): Promise<SendResult>;
  find?(key: string): Promise<JobStatus>;
  /** Withdraws the key's job. Doing so twice is harmless. */
  cancel?(key: string): Promise<void>;
}

export function rejected(message: string, retry = false, retryAfterMs?: number): SendResult {
  return { kind: "rejected", message, retry, retryAfterMs };
}

export function unknown(message: string, retry = true, retryAfterMs?: number): SendResult {
  return { kind: "unknown", message, retry, retryAfterMs };
}
