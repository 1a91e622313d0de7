// Tokens and money are one budget: each call reserves the most that it could use of both.
import type { FollowUp, Transcript } from "../contract/calls.ts";
import type { Limits } from "../contract/limits.ts";
import type { Rates } from "../contract/pinned.ts";
import { estimateTokens, type Spend, tokensInBytes } from "../contract/tokens.ts";

/** The output cap under a budget, where the task sets none. */
const DEFAULT_OUTPUT_CAP = 4096;
/** A smaller cap would only buy a cut-off reply. */
const SMALLEST_OUTPUT_CAP = 16;
/** The instructions that come with a rejection, a receipt or a piece of evidence. */
const TURN_TOKENS = 120;
const PER_MILLION = 1e-6;
const FREE: Rates = { input: 0, output: 0 };

export interface PlannedCall {
  /** The estimated input of the first call. */
  promptTokens?: number;
  /** The task's own cap. */
  maxOutputTokens?: number;
  addedOutputTokens?: number;
  rates?: Rates;
  transcript?: Transcript;
  followUp?: FollowUp;
}

export interface Reservation extends Spend {
  maxOutputTokens: number;
  /** The part of the budget that set the cap, if the task did not. */
  squeezedBy?: keyof Spend;
}

/** Whether each call must reserve what it may use. */
export function isBudgeted({ maxTokens, maxCost }: Limits): boolean {
  return maxTokens !== undefined || maxCost !== undefined;
}

/** What a call must reserve out of what is `left`, or the part of the budget that it cannot fit. */
export function reserve(call: PlannedCall, left: Spend): Reservation | keyof Spend {
  const input = inputTokensOf(call);
  const { rates = FREE, addedOutputTokens: added = 0 } = call;
  const costWith = (output: number) =>
    (input * rates.input + (output + added) * rates.output) * PER_MILLION;
  const spare = left.cost - costWith(0);
  const affordable = rates.output > 0 ? Math.floor(spare / (rates.output * PER_MILLION)) : Infinity;
  const room = { tokens: left.tokens - input - added, cost: spare < 0 ? 0 : affordable };
  const tightest = room.cost < room.tokens ? "cost" : "tokens";
  if (room[tightest] < (call.maxOutputTokens ?? SMALLEST_OUTPUT_CAP)) return tightest;

  const wanted = call.maxOutputTokens ?? DEFAULT_OUTPUT_CAP;
  const maxOutputTokens = Math.min(wanted, room[tightest]);
  return {
    tokens: input + added + maxOutputTokens,
    cost: costWith(maxOutputTokens),
    maxOutputTokens,
    squeezedBy: maxOutputTokens < wanted ? tightest : undefined,
  };
}

function inputTokensOf({ promptTokens = 0, transcript, followUp }: PlannedCall): number {
  const { rejection, evidence = [], sent = [] } = transcript ?? {};
  const storedReply = tokensInBytes(rejection?.stored?.bytes ?? 0);
  if (followUp) {
    const { quotesReply, turns, schema, parameters } = followUp;
    const quoted = quotesReply ? estimateTokens(rejection!.reply) + storedReply : 0;
    const added = [...turns, schema, parameters];
    return added.reduce<number>((sum, part) => sum + estimateTokens(part), promptTokens + quoted);
  }
  // A run of format 1 did not word its turns before it reserved.
  const { reply, errors, patchable, offer } = rejection ?? {};
  const turns = [...(rejection ? [{ reply, errors, patchable, offer }] : []), ...evidence, ...sent];
  return turns.reduce((sum, turn) => sum + estimateTokens(turn) + TURN_TOKENS, promptTokens);
}
