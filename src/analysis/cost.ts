import type { ItemResult } from "../contract/batch.ts";
import type { Progress } from "../contract/outcome.ts";
import { reasonOf, succeeded } from "../contract/status.ts";
import { attemptsOf } from "./attempts.ts";
import { ratio, type Spread, spreadOf, sum } from "./statistics.ts";

const LATENCY_BINS = 40;

export interface Costs {
  /** Abandoned operations included. */
  usage: Progress["usage"];
  /** In dollars. */
  cost: {
    /** Null if any item's price is unknown, as are the next two. */
    total: number | null;
    perItem: number | null;
    /** The total over the number of valid values, so stopped items raise it. */
    perValid: number | null;
    /** The part of the total that went on items with no value. */
    withoutValue: number | null;
    /** Items whose price is unknown, and what the others cost. */
    unpriced: number;
    known: number;
    /** What results cost that have since been replaced. It is not part of the total. */
    replaced: number;
  };
  latency: {
    runMs: Spread | null;
    attemptMs: Spread | null;
    deadlineMs: number | null;
    bins: { fromMs: number; toMs: number; count: number }[];
  };
  /** Means over first attempts that reached a verdict. */
  firstAttempt: { inputTokens: number; outputTokens: number } | null;
}

/** A sum that is unknown if any of its parts is. */
export const totalDollars = (costs: (number | null)[]) =>
  costs.includes(null) ? null : sum(costs as number[]);

/** Results of mendloop 0.1.0 record no cost. */
export const dollarsOf = (result: ItemResult) =>
  totalDollars(
    [result, ...(result.rerunOf ?? [])].map(({ usage }) =>
      usage.modelCalls === 0 ? 0 : (usage.cost ?? null),
    ),
  );

/** Adds up the calls, tokens and time of a cohort, one result at a time. */
export class CostTally {
  private readonly usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0, unmeteredCalls: 0 };
  private readonly first = { count: 0, inputTokens: 0, outputTokens: 0 };
  private readonly runMs: number[] = [];
  private readonly attemptMs: number[] = [];
  private readonly dollars = { valid: [] as (number | null)[], other: [] as (number | null)[] };
  private deadlineMs = 0;

  add(result: ItemResult): void {
    const { usage, first, attemptMs } = this;
    this.dollars[succeeded(result) ? "valid" : "other"].push(dollarsOf(result));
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

  costs(replaced: number): Costs {
    const { count, inputTokens, outputTokens } = this.first;
    const { valid, other } = this.dollars;
    const all = [...valid, ...other];
    const known = all.filter((cost) => cost !== null);
    const total = totalDollars(all);
    return {
      usage: { ...this.usage, cost: total },
      cost: {
        total,
        perItem: total === null ? null : ratio(total, all.length),
        perValid: total === null ? null : ratio(total, valid.length),
        withoutValue: totalDollars(other),
        unpriced: all.length - known.length,
        known: sum(known),
        replaced,
      },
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
