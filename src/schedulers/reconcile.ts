import type { LedgerEntry, Outcome } from "../contract/outcome.ts";
import { succeeded } from "../contract/status.ts";
import { messageOf } from "../support/errors.ts";
import { redactDiagnostic } from "../support/secrets.ts";
import type { JobStatus, Scheduler } from "./scheduler.ts";

export interface Reconciled {
  key: string;
  /** The ledger's state, which stays as it is. */
  recorded: LedgerEntry["state"];
  /** `unanswered`: the scheduler could not be asked. */
  found: JobStatus["state"] | "unanswered";
  detail: string;
  /** Whether this call withdrew the job. */
  withdrawn: boolean;
}

const OVER = new Set(["finished", "cancelled", "never_ran", "no_record"]);

/**
 * Asks a task's scheduler what became of each job that a run may have sent. With `cancel`, it
 * withdraws those of a run that ended without a value. It never sends, and never changes the outcome.
 */
export function reconcile(
  { scheduler }: { scheduler?: Scheduler },
  outcome: Outcome,
  { cancel = false } = {},
): Promise<Reconciled[]> {
  const entries = outcome.dispatches.filter(({ state }) => state !== "rejected");
  return Promise.all(
    entries.map((entry) => settle(scheduler, entry, cancel && !succeeded(outcome))),
  );
}

async function settle(
  scheduler: Scheduler | undefined,
  { key, state }: LedgerEntry,
  cancel: boolean,
): Promise<Reconciled> {
  const entry = { key, recorded: state, withdrawn: false };
  try {
    if (!scheduler?.find)
      throw new Error("This scheduler has no way to look a job up; ask it about the key yourself.");
    const { state: found, detail, hasDuplicate } = await scheduler.find(key);
    const over = OVER.has(found);
    if (!cancel || (over && !hasDuplicate)) return { ...entry, found, detail };
    if (!scheduler.cancel)
      throw new Error(`The job is ${found} (${detail}), but this scheduler cannot cancel it.`);
    await scheduler.cancel(key);
    return { ...entry, found, detail, withdrawn: !over };
  } catch (error) {
    return { ...entry, found: "unanswered", detail: redactDiagnostic(messageOf(error)) };
  }
}
