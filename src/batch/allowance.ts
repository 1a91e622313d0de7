// What a batch's limits on tokens and money leave for the work that is still to come.
import type { SegmentRequest } from "../contract/batch.ts";
import type { Spend } from "../contract/tokens.ts";
import { defined } from "../support/json.ts";
import type { BatchOptions } from "./options.ts";

export type Caps = Pick<BatchOptions, "maxTokens" | "maxCost">;

export const isCapped = ({ maxTokens, maxCost }: Caps) => (maxTokens ?? maxCost) !== undefined;

export function capsAfter({ maxTokens, maxCost }: Caps, spent: Spend): Caps {
  return {
    maxTokens: maxTokens && Math.max(maxTokens - spent.tokens, 0),
    maxCost: maxCost && Math.max(maxCost - spent.cost, 0),
  };
}

/** A run reserves only under a limit of its own, so each item gets the batch's as one. */
export function allowanceOf(
  options: BatchOptions,
  spent: Spend,
): Pick<SegmentRequest, "tokens" | "cost" | "limits"> {
  const { limits } = options;
  if (!isCapped(options)) return { limits };
  const { maxTokens: tokens, maxCost: cost } = capsAfter(options, spent);
  const lower = (cap: keyof Caps) =>
    options[cap] && Math.min(options[cap], limits?.[cap] ?? Infinity);
  const lowered = defined({ maxTokens: lower("maxTokens"), maxCost: lower("maxCost") });
  return { tokens, cost, limits: { ...limits, ...lowered } };
}
