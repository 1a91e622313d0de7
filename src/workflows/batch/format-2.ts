// The rule by which segments of formats 1 and 2 met a 429, which their histories need in order to replay.
import type { Fault } from "../../contract/faults.ts";
import { Pace } from "./pace.ts";

/** It did not notice a provider that refused everything. */
export class Format2Pace extends Pace {
  protected override backOff({ retryAfterMs = 200 }: Fault): void {
    this.pausedUntil = Math.max(this.pausedUntil, Date.now() + Math.min(retryAfterMs, 60_000));
  }
}
