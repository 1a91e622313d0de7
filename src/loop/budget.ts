import type { Transcript } from "../contract/calls.ts";
import type { Pinned } from "../contract/pinned.ts";
import { estimateTokens, tokensInBytes } from "../contract/tokens.ts";

/** The output cap under a token limit, where the task sets none. */
const DEFAULT_OUTPUT_CAP = 4096;
/** A smaller cap would only buy a cut-off reply. */
const SMALLEST_OUTPUT_CAP = 16;
/** The instructions that come with a rejection, a receipt or a piece of evidence. */
const TURN_TOKENS = 120;

export interface Reservation {
  tokens: number;
  maxOutputTokens: number;
  /** Whether the budget, not the task, set the cap. */
  squeezed: boolean;
}

/** What the next call must reserve out of `tokensLeft`, or `undefined` if it cannot fit. */
export function reserveTokens(
  pinned: Pick<Pinned, "promptTokens" | "maxOutputTokens">,
  tokensLeft: number,
  { rejection, evidence, sent }: Transcript = { evidence: [], sent: [] },
): Reservation | undefined {
  const turns = [...(rejection ? [rejection] : []), ...evidence, ...sent];
  const input = turns.reduce(
    (sum, turn) => sum + estimateTokens(turn) + TURN_TOKENS,
    (pinned.promptTokens ?? 0) + tokensInBytes(rejection?.stored?.bytes ?? 0),
  );
  const room = tokensLeft - input;
  if (room < (pinned.maxOutputTokens ?? SMALLEST_OUTPUT_CAP)) return undefined;
  const wanted = pinned.maxOutputTokens ?? DEFAULT_OUTPUT_CAP;
  const maxOutputTokens = Math.min(wanted, room);
  return { tokens: input + maxOutputTokens, maxOutputTokens, squeezed: maxOutputTokens < wanted };
}

/** Whether each call must reserve what it may use. */
export function isBudgeted({ maxTokens }: Pinned["limits"]): boolean {
  return maxTokens !== undefined;
}
