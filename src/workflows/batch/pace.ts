import type { Proposal } from "../../contract/calls.ts";

const DEFAULT_PAUSE_MS = 200;
/** A window this wide no longer holds anything back. */
const FULL_PACE = 1024;

/**
 * How hard a segment may press the provider. A 429 pauses new calls and shrinks the window to what
 * the provider is still serving; each reply then widens it a little.
 */
export class Pace {
  /** Calls allowed at once, or `undefined` while nothing is throttled. */
  window: number | undefined;
  pausedUntil = 0;

  constructor(window?: number) {
    this.window = window;
  }

  get limit(): number {
    return Math.floor(this.window ?? Infinity);
  }

  observe(proposal: Proposal, stillInFlight: number): void {
    if (proposal.kind !== "fault") {
      if (this.window === undefined) return;
      this.window += 1 / (4 * this.window);
      if (this.window > FULL_PACE) this.window = undefined;
    } else if (proposal.code === "rate_limited") {
      this.window = Math.max(1, Math.min(this.limit - 1, stillInFlight));
      const pause = proposal.retryAfterMs ?? DEFAULT_PAUSE_MS;
      this.pausedUntil = Math.max(this.pausedUntil, Date.now() + pause);
    }
  }
}
