// Whether an item was stopped by something other than its model, and so deserves to run again.
import type { Abandoned } from "../../contract/batch.ts";
import type { Timed } from "../../contract/calls.ts";
import type { Fault } from "../../contract/faults.ts";

/** What the results of one operation's calls showed. */
export class Interference {
  /** Set by a call that was lost, never begun, refused with a 429 or held back by the pace. */
  cause?: Abandoned["because"];
  /** Whether a live worker cut a call off at the deadline. */
  ranOutOfTime = false;
  /** Calls that have no result yet. */
  open = 0;
  /** Time that a worker vouches for, or that the loop chose to wait. Only format 1 goes by it. */
  attendedMs = 0;

  async observe<Result extends { kind: string }>(
    call: Promise<Timed<Result>>,
  ): Promise<Timed<Result>> {
    this.open += 1;
    const result = await call;
    this.open -= 1;
    this.attendedMs += result.workedMs ?? 0;
    const { code } = result as Partial<Fault>;
    if (code === "rate_limited") this.cause ??= "rate_limited";
    else if (code === "worker_lost" || code === "not_started") this.cause ??= "worker_gone";
    // An expiry with no working time is the server's, and does not say whether the worker lived.
    else if (code === "expired" && result.workedMs !== undefined) this.ranOutOfTime = true;
    return result;
  }
}
