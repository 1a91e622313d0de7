import { jsonBytes } from "../support/json.ts";
import type { ItemResult } from "./batch.ts";
import type { Step } from "./outcome.ts";

/** A deliberately high estimate: a token per three bytes, where English averages about four. */
export const tokensInBytes = (bytes: number) => Math.ceil(bytes / 3);
export const estimateTokens = (content: unknown) => tokensInBytes(jsonBytes(content));

/** Work that a limit may bound: input plus output tokens, and dollars. */
export interface Spend {
  tokens: number;
  cost: number;
}

/** What steps count against a limit: reported usage, or the reservation where that is lost. */
export function charged(steps: readonly Step[]): Spend {
  const spend = { tokens: 0, cost: 0 };
  for (const step of steps) {
    const { inputTokens = 0, outputTokens = 0, unmeteredTokens = 0 } = step;
    spend.tokens += Math.max(inputTokens + outputTokens, unmeteredTokens);
    spend.cost += Math.max(step.cost ?? 0, step.unmeteredCost ?? 0);
  }
  return spend;
}

export const NOTHING_SPENT: Spend = { tokens: 0, cost: 0 };

export function eachPart(amountOf: (part: keyof Spend) => number): Spend {
  return { tokens: amountOf("tokens"), cost: amountOf("cost") };
}

export const plus = (a: Spend, b: Spend) => eachPart((part) => a[part] + b[part]);
export const minus = (a: Spend, b: Spend) => eachPart((part) => a[part] - b[part]);

/** What an item cost its batch, abandoned operations included. */
export function itemSpend({ steps, rerunOf = [] }: Pick<ItemResult, "steps" | "rerunOf">): Spend {
  return rerunOf.reduce(
    (sum, { tokensCharged: tokens, costCharged: cost = 0 }) => plus(sum, { tokens, cost }),
    charged(steps),
  );
}
