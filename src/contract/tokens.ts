import { jsonBytes } from "../support/json.ts";
import type { ItemResult } from "./batch.ts";
import type { Step } from "./outcome.ts";

/** A deliberately high estimate: a token per three bytes, where English averages about four. */
export const tokensInBytes = (bytes: number) => Math.ceil(bytes / 3);
export const estimateTokens = (content: unknown) => tokensInBytes(jsonBytes(content));

/** What steps cost against a token limit: reported usage, or the reservation where that is lost. */
export function tokensCharged(steps: readonly Step[]): number {
  return steps.reduce(
    (sum, { inputTokens = 0, outputTokens = 0, unmeteredTokens = 0 }) =>
      sum + Math.max(inputTokens + outputTokens, unmeteredTokens),
    0,
  );
}

/** What an item cost its batch, abandoned operations included. */
export function itemTokens({ steps, rerunOf = [] }: Pick<ItemResult, "steps" | "rerunOf">): number {
  return rerunOf.reduce((sum, earlier) => sum + earlier.tokensCharged, tokensCharged(steps));
}
