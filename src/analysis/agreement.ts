import type { Rated } from "./categories.ts";
import { cohensKappa, kappaBounds } from "./kappa.ts";
import { type Interval, rate, ratio, sum } from "./statistics.ts";

/** How far the verdicts agree with the labels in a column. */
export interface Agreement {
  column: string;
  /** Items with a label and a verdict. The accuracy, kappa and the table cover only these. */
  scored: number;
  /** Items with a label and no verdict. */
  unscored: number;
  /** Items with no label. No figure covers them. */
  unlabelled: number;
  /** The share of verdicts that are the label. Null if no item is scored. */
  accuracy: number | null;
  accuracyInterval: Interval | null;
  /** The accuracy over all labelled items, had each unscored one been wrong, and right. */
  worstCase: number | null;
  bestCase: number | null;
  /** Cohen's. Null if every label and verdict is the same. */
  kappa: number | null;
  kappaInterval: Interval | null;
  /** The lowest and highest kappa that verdicts on the unscored items could give. */
  kappaWorstCase: number | null;
  kappaBestCase: number | null;
  /** Counts by label, and then by verdict. */
  confusion: Record<string, Record<string, number>>;
  unscoredByLabel: Record<string, number>;
}

export function agreementOf(column: string, items: Rated[], categories: string[]): Agreement {
  const table = categories.map(() => categories.map(() => 0));
  const waiting = categories.map(() => 0);
  const indexOf = new Map(categories.map((name, index) => [name, index]));
  for (const { label, verdict } of items) {
    if (label === undefined) continue;
    if (verdict === undefined) waiting[indexOf.get(label)!]! += 1;
    else table[indexOf.get(label)!]![indexOf.get(verdict)!]! += 1;
  }
  const [scored, unscored] = [sum(table.map(sum)), sum(waiting)];
  const agreeing = sum(table.map((row, index) => row[index]!));
  const { rate: accuracy, interval: accuracyInterval } = rate(agreeing, scored);
  const { kappa, interval: kappaInterval } = cohensKappa(table);
  const [kappaWorstCase, kappaBestCase] = kappaBounds(table, waiting);
  const named = <T>(values: T[]) =>
    Object.fromEntries(values.map((value, index) => [categories[index]!, value]));
  return {
    column,
    scored,
    unscored,
    unlabelled: items.length - scored - unscored,
    accuracy,
    accuracyInterval,
    worstCase: ratio(agreeing, scored + unscored),
    bestCase: ratio(agreeing + unscored, scored + unscored),
    kappa,
    kappaInterval,
    kappaWorstCase,
    kappaBestCase,
    confusion: named(table.map(named)),
    unscoredByLabel: named(waiting),
  };
}
