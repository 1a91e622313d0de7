import type { Pinned, Rates } from "../../contract/pinned.ts";
import { eachPart, type Spend } from "../../contract/tokens.ts";
import { type Reservation, reserve } from "../../loop/budget.ts";

const UNLIMITED: Spend = { tokens: Infinity, cost: Infinity };

interface Holder {
  /** What its calls have cost or reserved so far. */
  charged: Spend;
}

/**
 * A segment's share of the batch's tokens and money. An item in flight holds enough for all its
 * attempts, so that the batch stops between items and not inside them, and may draw on what no item holds.
 */
export class BudgetPool {
  readonly limited: boolean;
  private left: Spend;
  private readonly holds = new Map<Holder, () => Pinned>();

  constructor(left: Partial<Spend>) {
    this.left = eachPart((part) => left[part] ?? Infinity);
    this.limited = (left.tokens ?? left.cost) !== undefined;
  }

  /** The most that an item may have been charged, once its next call is reserved. */
  ceilingFor(asking?: Holder): Spend {
    let ceiling = this.left;
    for (const [holder, pinned] of this.holds) {
      if (holder === asking) continue;
      const [likely, { charged }] = [likelySpend(pinned()), holder];
      ceiling = eachPart((part) => ceiling[part] - Math.max(likely[part], charged[part]));
    }
    return ceiling;
  }

  covers(pinned: Pinned): boolean {
    const [ceiling, likely] = [this.ceilingFor(), likelySpend(pinned)];
    return ceiling.tokens >= likely.tokens && ceiling.cost >= likely.cost;
  }

  coversOneCall(pinned: Pinned): boolean {
    return !this.limited || typeof reserve(pinned, this.ceilingFor()) === "object";
  }

  /** The part that has room for the fewest such items. */
  scarcest(pinned: Pinned): keyof Spend {
    const likely = likelySpend(pinned);
    return this.left.cost / likely.cost < this.left.tokens / likely.tokens ? "cost" : "tokens";
  }

  /** What it holds follows what is known of its prompt. */
  hold(holder: Holder, pinned: () => Pinned): void {
    if (this.limited) this.holds.set(holder, pinned);
  }

  settle(holder: Holder): void {
    if (!this.holds.delete(holder)) return;
    const { charged } = holder;
    this.left = eachPart((part) => this.left[part] - charged[part]);
  }
}

function likelySpend(pinned: Pinned): Spend {
  const { maxAttempts, maxTokens = Infinity, maxCost = Infinity } = pinned.limits;
  const first = reserve({ ...pinned, rates: dearestRates(pinned) }, UNLIMITED) as Reservation;
  const own = { tokens: maxTokens, cost: maxCost };
  return eachPart((part) => Math.min((maxAttempts + 0.5) * first[part], own[part]));
}

function dearestRates({ task }: Pinned): Rates {
  const most = (side: keyof Rates) =>
    Math.max(0, ...(task?.models ?? []).map(({ rates }) => rates?.[side] ?? 0));
  return { input: most("input"), output: most("output") };
}
