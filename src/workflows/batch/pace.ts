import { condition, sleep } from "@temporalio/workflow";
import type { Halt } from "../../contract/batch.ts";
import type { Proposal } from "../../contract/calls.ts";
import type { Fault } from "../../contract/faults.ts";
import { duration } from "../../support/text.ts";

/** After a 429 that names no wait: while other calls are being served, and while none is. */
const PAUSE_MS = { serving: 200, least: 1000, most: 8000 };
/** A limit that is counted by the minute has lifted by then. */
const PATIENCE_MS = 70_000;
const LONGEST_RETRY_AFTER_MS = 300_000;
/** A window this wide no longer holds anything back. */
const FULL_PACE = 1024;

/**
 * How hard a segment may press the provider. A 429 pauses new calls and shrinks the window to what
 * the provider is still serving; each reply then widens it a little.
 */
export class Pace {
  /** Calls allowed at once, or `undefined` while nothing is throttled. */
  window: number | undefined;
  /** Set once waiting for the provider is of no more use. */
  halt?: Halt;
  protected pausedUntil = 0;
  protected refusedInARow = 0;
  private servedAt = 0;
  /** The first and the latest refusal since the provider last served anything. */
  private shut?: { since: number; until: number };
  private loops = 0;

  constructor(window?: number) {
    this.window = window;
  }

  get limit(): number {
    return Math.floor(this.window ?? Infinity);
  }

  /** While nothing is served a second item takes turns with the first, in case only that one is refused. */
  get itemLimit(): number {
    return this.shut ? Math.max(this.limit, 2) : this.limit;
  }

  get paused(): boolean {
    return this.pausedUntil > Date.now();
  }

  /** Whether the provider has refused calls since then, and served none. */
  servedNobodySince(time: number): boolean {
    return this.shut !== undefined && this.shut.until >= time && this.servedAt <= time;
  }

  /** It may end early, so that the caller can look round. */
  sitOut(): Promise<void> {
    return sleep(Math.min(this.pausedUntil - Date.now(), 2000), { summary: "rate limit" });
  }

  /** Begins a loop, and so its deadline, only once there is room for its call. */
  async inTurn<T>(loop: () => Promise<T>): Promise<T> {
    try {
      while (this.paused || this.loops >= this.itemLimit) {
        await (this.paused ? this.sitOut() : condition(() => this.loops < this.itemLimit));
      }
    } catch {
      // The workflow is cancelled, which the loop will report.
    }
    this.loops += 1;
    return loop().finally(() => (this.loops -= 1));
  }

  observe(proposal: Proposal, stillInFlight: number): void {
    if (proposal.kind !== "fault") {
      [this.refusedInARow, this.servedAt, this.shut] = [0, Date.now(), undefined];
      this.window &&= this.window < FULL_PACE ? this.window + 1 / (3 * this.window) : undefined;
    } else if (proposal.code === "rate_limited" && !this.halt) {
      this.refusedInARow += 1;
      // A provider that refuses everything has shown nothing of what it can serve.
      const served =
        stillInFlight > 0
          ? Math.min(this.limit - 1, stillInFlight)
          : Math.min(this.refusedInARow / 4, 16);
      this.window = Math.max(served, 1);
      this.backOff(proposal, stillInFlight);
    }
  }

  protected backOff({ retryAfterMs, message }: Fault, stillInFlight: number): void {
    const now = Date.now();
    if (stillInFlight === 0) {
      this.shut = { since: this.shut?.since ?? now, until: now };
      // So each round of calls that is refused whole is a quarter of the one before.
      this.refusedInARow = 0;
    }
    const shutMs = now - (this.shut?.since ?? now);
    if (shutMs >= PATIENCE_MS)
      return this.giveUp(`The provider has refused every call for ${duration(shutMs)}: ${message}`);
    if (retryAfterMs !== undefined && retryAfterMs > LONGEST_RETRY_AFTER_MS)
      return this.giveUp(`The provider asks for a wait of ${duration(retryAfterMs)}: ${message}`);
    // To wait as long again as it has been shut doubles the pause each round.
    const guess = this.shut
      ? Math.min(Math.max(shutMs, PAUSE_MS.least), PAUSE_MS.most)
      : PAUSE_MS.serving;
    const pause = Math.max(retryAfterMs ?? guess, Math.min(shutMs, PAUSE_MS.least));
    this.pausedUntil = Math.max(this.pausedUntil, now + pause);
  }

  /** Nothing holds the items in flight back any more, so they soon end by their own limits. */
  private giveUp(message: string): void {
    this.halt = { cause: "setup", message };
    [this.window, this.pausedUntil] = [undefined, 0];
  }
}
