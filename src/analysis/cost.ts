import type { ItemResult } from "../contract/batch.ts";
import type { Progress } from "../contract/outcome.ts";
import { reasonOf } from "../contract/status.ts";
import { attemptsOf } from "./attempts.ts";
import { type Spread, spreadOf } from "./statistics.ts";

const LATENCY_BINS = 40;

export interface Costs {
  /** Abandoned operations included. */
  usage: Progress["usage"];
  latency: {
    runMs: Spread | null;
    attemptMs: Spread | null;
    deadlineMs: number | null;
    bins: { fromMs: number; toMs: number; count: number }[];
  };
  /** Means over first attempts that reached a verdict. */
  firstAttempt: { inputTokens: number; outputTokens: number } | null;
}

/** Adds up the calls, tokens and time of a cohort, one result at a time. */
export class CostTally {
  private readonly usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0, unmeteredCalls: 0 };
  private readonly first = { count: 0, inputTokens: 0, outputTokens: 0 };
  private readonly runMs: number[] = [];
  private readonly attemptMs: number[] = [];
  private deadlineMs = 0;

  add(result: ItemResult): void {
    const { usage, first, attemptMs } = this;
    this.runMs.push(result.elapsedMs);
    this.deadlineMs = Math.max(this.deadlineMs, result.limits?.deadline ?? 0);
    for (const spent of [result, ...(result.rerunOf ?? [])]) {
      for (const field of Object.keys(usage) as (keyof typeof usage)[])
        usage[field] += spent.usage[field];
    }
    attemptsOf(result.steps).forEach((attempt, index) => {
      // An attempt that the deadline cut off took at least as long as it was given.
      const cutOff = reasonOf(result) === "deadline" && index === result.attempts - 1;
      if (cutOff && attempt.valid === undefined)
        attemptMs.push(index === 0 ? result.elapsedMs : attempt.ms);
      if (attempt.draft || attempt.valid === undefined) return;
      attemptMs.push(attempt.ms);
      if (index > 0) return;
      first.count += 1;
      first.inputTokens += attempt.inputTokens;
      first.outputTokens += attempt.outputTokens;
    });
  }

  costs(): Costs {
    const { count, inputTokens, outputTokens } = this.first;
    return {
      usage: this.usage,
      latency: {
        runMs: spreadOf(this.runMs),
        attemptMs: spreadOf(this.attemptMs),
        deadlineMs: this.deadlineMs || null,
        bins: binned(this.runMs),
      },
      firstAttempt:
        count === 0
          ? null
          : { inputTokens: inputTokens / count, outputTokens: outputTokens / count },
    };
  }
}

/** Bins that grow by a constant factor, as latencies have a long tail. */
function binned(times: number[]): Costs["latency"]["bins"] {
  const longest = times.reduce((most, ms) => Math.max(most, ms), 1);
  const width = Math.log(longest + 1) / LATENCY_BINS;
  const counts = Array<number>(LATENCY_BINS).fill(0);
  for (const ms of times) counts[Math.floor(Math.log(Math.max(ms, 1)) / width)]! += 1;
  return counts
    .map((count, bin) => ({
      fromMs: Math.exp(bin * width),
      toMs: Math.exp((bin + 1) * width),
      count,
    }))
    .filter(({ count }) => count > 0);
}
