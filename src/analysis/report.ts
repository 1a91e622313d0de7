import type { ItemId, ItemResult } from "../contract/batch.ts";
import type { Failed, Issue, Progress } from "../contract/outcome.ts";
import { reasonOf, succeeded } from "../contract/status.ts";
import { attemptsOf } from "./attempts.ts";
import { CategoryTally, type RepairMeasures, RepairTally } from "./measures.ts";
import { type Score, type ScoreOptions, ScoreTally } from "./score.ts";
import { type Spread, spreadOf } from "./statistics.ts";

const STOPS_KEPT = 200;
const TOP_ERRORS = 10;
const LATENCY_BINS = 40;

export interface Report {
  version: 1;
  name: string;
  /** Every item of the batch, also those that have no result yet. */
  total: number;
  notRun: number;
  byStatus: Record<string, number>;
  byReason: Record<string, number>;
  /** Abandoned operations included. */
  usage: Progress["usage"];
  /** Items that were run again because their worker was gone, or the provider was throttling. */
  rerun: number;
  repair: RepairMeasures;
  byCategory: Record<string, RepairMeasures>;
  /** How many items were valid at attempt 1, 2 and so on. */
  attemptsToValid: number[];
  latency: {
    runMs: Spread | null;
    attemptMs: Spread | null;
    deadlineMs: number | null;
    bins: { fromMs: number; toMs: number; count: number }[];
  };
  /** Means over first attempts that reached a verdict. */
  firstAttempt: { inputTokens: number; outputTokens: number } | null;
  topErrors: { code: string; path: string; count: number }[];
  /** The first items that ended without a value. */
  stopped: StoppedItem[];
  score?: Score;
}

export interface StoppedItem extends Pick<Failed, "operation" | "nextAction" | "lastReply"> {
  item: ItemId;
  reason: string;
  lastError: Issue | null;
  message?: string;
}

export interface ReportOptions {
  name?: string;
  /** How many items the batch has, if more than there are results. */
  total?: number;
  score?: ScoreOptions;
}

/** Reads results once, keeping only sums and timings. */
export async function buildReport(
  results: Iterable<ItemResult> | AsyncIterable<ItemResult>,
  options: ReportOptions = {},
): Promise<Report> {
  const [statuses, reasons, errors] = [new Counter(), new Counter(), new Counter()];
  const [repair, categories] = [new RepairTally(), new CategoryTally()];
  const score = options.score && new ScoreTally(options.score);
  const usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0, unmeteredCalls: 0 };
  const first = { count: 0, inputTokens: 0, outputTokens: 0 };
  const [runMs, attemptMs, attemptsToValid, stopped]: [
    number[],
    number[],
    number[],
    StoppedItem[],
  ] = [[], [], [], []];
  let [rerun, deadlineMs] = [0, 0];

  for await (const result of results) {
    statuses.add(result.status);
    repair.add(result);
    categories.add(result);
    score?.add(result);
    runMs.push(result.elapsedMs);
    deadlineMs = Math.max(deadlineMs, result.limits?.deadline ?? 0);
    if (result.rerunOf) rerun += 1;
    for (const spent of [result, ...(result.rerunOf ?? [])]) {
      for (const field of Object.keys(usage) as (keyof typeof usage)[])
        usage[field] += spent.usage[field];
    }
    for (const step of result.steps) {
      const rejected = !step.dropped && (step.result === "invalid" || step.result === "forbidden");
      for (const { code, path } of rejected ? step.errors : [])
        errors.add(JSON.stringify([code, path.replaceAll(/\/\d+(?=\/|$)/g, "/*")]));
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
    if (succeeded(result)) {
      attemptsToValid[result.attempts - 1] = (attemptsToValid[result.attempts - 1] ?? 0) + 1;
      continue;
    }
    reasons.add(result.reason);
    const { item, operation, reason, lastError, nextAction, lastReply } = result;
    const message = result.status === "failed" ? result.message : undefined;
    if (stopped.length < STOPS_KEPT)
      stopped.push({ item, operation, reason, lastError, nextAction, lastReply, message });
  }

  const total = Math.max(options.total ?? 0, runMs.length);
  return {
    version: 1,
    name: options.name ?? "results",
    total,
    notRun: total - runMs.length,
    byStatus: Object.fromEntries(statuses.ranked()),
    byReason: Object.fromEntries(reasons.ranked()),
    score: score?.score(total),
    usage,
    rerun,
    repair: repair.measures(),
    byCategory: categories.measures(),
    attemptsToValid: Array.from(attemptsToValid, (count) => count ?? 0),
    latency: {
      runMs: spreadOf(runMs),
      attemptMs: spreadOf(attemptMs),
      deadlineMs: deadlineMs || null,
      bins: binned(runMs),
    },
    firstAttempt:
      first.count === 0
        ? null
        : {
            inputTokens: first.inputTokens / first.count,
            outputTokens: first.outputTokens / first.count,
          },
    topErrors: errors
      .ranked()
      .slice(0, TOP_ERRORS)
      .map(([key, count]) => {
        const [code, path] = JSON.parse(key) as [string, string];
        return { code, path, count };
      }),
    stopped,
  };
}

class Counter extends Map<string, number> {
  add(key: string): void {
    this.set(key, (this.get(key) ?? 0) + 1);
  }

  ranked(): [string, number][] {
    return [...this].toSorted(([, a], [, b]) => b - a);
  }
}

/** Bins that grow by a constant factor, as latencies have a long tail. */
function binned(times: number[]): Report["latency"]["bins"] {
  const longest = times.reduce((most, ms) => Math.max(most, ms), 1);
  const width = Math.log(longest + 1) / LATENCY_BINS;
  const counts = new Counter();
  for (const ms of times) counts.add(String(Math.floor(Math.log(Math.max(ms, 1)) / width)));
  return [...counts]
    .map(([bin, count]) => ({
      fromMs: Math.exp(Number(bin) * width),
      toMs: Math.exp((Number(bin) + 1) * width),
      count,
    }))
    .toSorted((a, b) => a.fromMs - b.fromMs);
}
