import { condition, sleep } from "@temporalio/workflow";
import type { Proposal } from "../../contract/calls.ts";

const PAUSE_MS = { usual: 200, longest: 60_000 };
/** A window this wide no longer holds anything back. */
const FULL_PACE = 1024;

/**
 * How hard a segment may press the provider. A 429 pauses new calls and shrinks the window to what
 * the provider is still serving; each reply then widens it a little.
 */
export class Pace {
  /** Calls allowed at once, or `undefined` while nothing is throttled. */
  window: number | undefined;
  private pausedUntil = 0;
  private refusedInARow = 0;
  private loops = 0;

  constructor(window?: number) {
    this.window = window;
  }

  get limit(): number {
    return Math.floor(this.window ?? Infinity);
  }

  get paused(): boolean {
    return this.pausedUntil > Date.now();
  }

  /** It may end early, so that the caller can look round. */
  sitOut(): Promise<void> {
    return sleep(Math.min(this.pausedUntil - Date.now(), 2000), { summary: "rate limit" });
  }

  /** Begins a loop, and so its deadline, only once there is room for its call. */
  async inTurn<T>(loop: () => Promise<T>): Promise<T> {
    try {
      while (this.paused || this.loops >= this.limit) {
        await (this.paused ? this.sitOut() : condition(() => this.loops < this.limit));
      }
    } catch {
      // The workflow is cancelled, which the loop will report.
    }
    this.loops += 1;
    return loop().finally(() => (this.loops -= 1));
  }

  observe(proposal: Proposal, stillInFlight: number): void {
    if (proposal.kind !== "fault") {
      this.refusedInARow = 0;
      this.window &&= this.window < FULL_PACE ? this.window + 1 / (3 * this.window) : undefined;
    } else if (proposal.code === "rate_limited") {
      this.refusedInARow += 1;
      // A provider that refuses everything has shown nothing of what it can serve.
      const served =
        stillInFlight > 0
          ? Math.min(this.limit - 1, stillInFlight)
          : Math.min(this.refusedInARow / 4, 16);
      this.window = Math.max(served, 1);
      const pause = Math.min(proposal.retryAfterMs ?? PAUSE_MS.usual, PAUSE_MS.longest);
      this.pausedUntil = Math.max(this.pausedUntil, Date.now() + pause);
    }
  }
}
