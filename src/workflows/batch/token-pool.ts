import type { Pinned } from "../../contract/pinned.ts";
import { type Reservation, reserve } from "../../loop/budget.ts";

interface Holder {
  /** What its calls have cost or reserved so far. */
  tokensCharged: number;
}

/**
 * A segment's share of the batch's tokens. An item in flight holds enough for all its attempts, so
 * that the batch stops between items and not inside them, and may draw on what no item holds.
 */
export class TokenPool {
  private left: number;
  private readonly holds = new Map<Holder, () => Pinned>();

  constructor(tokens = Infinity) {
    this.left = tokens;
  }

  get limited(): boolean {
    return this.left !== Infinity;
  }

  /** The most that an item may have been charged, once its next call is reserved. */
  ceilingFor(asking?: Holder): number {
    if (!this.limited) return Infinity;
    const others = [...this.holds].filter(([holder]) => holder !== asking);
    return others.reduce(
      (left, [holder, pinned]) => left - Math.max(likelyTokens(pinned()), holder.tokensCharged),
      this.left,
    );
  }

  covers(pinned: Pinned): boolean {
    return this.ceilingFor() >= likelyTokens(pinned);
  }

  coversOneCall(pinned: Pinned): boolean {
    return (
      !this.limited ||
      typeof reserve(pinned, { tokens: this.ceilingFor(), cost: Infinity }) === "object"
    );
  }

  /** What it holds follows what is known of its prompt. */
  hold(holder: Holder, pinned: () => Pinned): void {
    if (this.limited) this.holds.set(holder, pinned);
  }

  settle(holder: Holder): void {
    this.holds.delete(holder);
    this.left -= holder.tokensCharged;
  }
}

function likelyTokens(pinned: Pinned): number {
  const { maxAttempts, maxTokens = Infinity } = pinned.limits;
  const first = (reserve(pinned, { tokens: Infinity, cost: Infinity }) as Reservation).tokens;
  return Math.min((maxAttempts + 0.5) * first, maxTokens);
}
