import type { ItemId, ItemResult } from "../contract/batch.ts";
import type { Failed, Issue } from "../contract/outcome.ts";
import { succeeded } from "../contract/status.ts";
import { type Costs, CostTally } from "./cost.ts";
import { CategoryTally, type RepairMeasures, RepairTally } from "./measures.ts";
import { type Score, type ScoreOptions, ScoreTally } from "./score.ts";

const STOPS_KEPT = 200;
const TOP_ERRORS = 10;

export interface Report extends Costs {
  version: 1;
  name: string;
  /** Every item of the batch, also those that have no result yet. */
  total: number;
  notRun: number;
  byStatus: Record<string, number>;
  byReason: Record<string, number>;
  /** Items that were run again because their worker was gone, or the provider was throttling. */
  rerun: number;
  repair: RepairMeasures;
  byCategory: Record<string, RepairMeasures>;
  /** How many items were valid at attempt 1, 2 and so on. */
  attemptsToValid: number[];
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
  const [repair, categories, cost] = [new RepairTally(), new CategoryTally(), new CostTally()];
  const score = options.score && new ScoreTally(options.score);
  const attemptsToValid: number[] = [];
  const stopped: StoppedItem[] = [];
  let [seen, rerun] = [0, 0];

  for await (const result of results) {
    seen += 1;
    statuses.add(result.status);
    for (const tally of [repair, categories, cost, score]) tally?.add(result);
    if (result.rerunOf) rerun += 1;
    for (const step of result.steps) {
      const rejected = !step.dropped && (step.result === "invalid" || step.result === "forbidden");
      for (const { code, path } of rejected ? step.errors : [])
        errors.add(JSON.stringify([code, path.replaceAll(/\/\d+(?=\/|$)/g, "/*")]));
    }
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

  const total = Math.max(options.total ?? 0, seen);
  return {
    version: 1,
    name: options.name ?? "results",
    total,
    notRun: total - seen,
    byStatus: Object.fromEntries(statuses.ranked()),
    byReason: Object.fromEntries(reasons.ranked()),
    score: score?.score(total),
    rerun,
    repair: repair.measures(),
    byCategory: categories.measures(),
    attemptsToValid: Array.from(attemptsToValid, (count) => count ?? 0),
    ...cost.costs(),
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
