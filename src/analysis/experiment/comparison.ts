// Whether one arm repairs more of the same failures than another.
import {
  holm,
  type Interval,
  LEVEL,
  mcnemar,
  pairedInterval,
  type Pairs,
  pairsNeeded,
  ratio,
} from "../statistics.ts";

export interface Comparison extends Pairs {
  first: string;
  second: string;
  pairs: number;
  /** The first arm's share repaired, less the second's. */
  difference: number | null;
  interval: Interval | null;
  /** From the exact McNemar test, then after Holm's adjustment over the whole experiment. */
  p: number;
  adjustedP: number;
  /** `alike`: the whole interval lies within ten points of no difference. */
  verdict: "better" | "worse" | "alike" | "cannot_tell";
  /** Where it cannot tell: the items that would show a difference of `detectable`. */
  itemsNeeded?: number;
  detectable?: number;
}

/** A difference smaller than this is not worth an experiment. */
const SMALLEST_DIFFERENCE = 0.1;

/** `repaired` says, for each failure out of `items`, whether each arm repaired it. No verdict yet. */
export function compare(
  [first, second]: readonly [string, string],
  repaired: [boolean, boolean][],
  items: number,
): Comparison {
  const count = (a: boolean, b: boolean) =>
    repaired.filter((pair) => pair[0] === a && pair[1] === b).length;
  const counts: Pairs = {
    both: count(true, true),
    onlyFirst: count(true, false),
    onlySecond: count(false, true),
    neither: count(false, false),
  };
  const pairs = repaired.length;
  const difference = ratio(counts.onlyFirst - counts.onlySecond, pairs);
  // The made-up pairs and items keep the estimate sane when there are few or no failures.
  const disagreeing = (counts.onlyFirst + counts.onlySecond + 1) / (pairs + 2);
  const failing = (pairs + 1) / (items + 2);
  const detectable =
    pairs < 10 ? SMALLEST_DIFFERENCE * 2 : Math.max(Math.abs(difference!), SMALLEST_DIFFERENCE);
  return {
    first,
    second,
    pairs,
    ...counts,
    difference,
    interval: pairs === 0 ? null : pairedInterval(counts),
    p: mcnemar(counts),
    adjustedP: 1,
    verdict: "cannot_tell",
    itemsNeeded: Math.max(Math.ceil(pairsNeeded(detectable, disagreeing) / failing), items + 1),
    detectable,
  };
}

/** Gives an experiment's comparisons their verdicts, which depend on how many there are. */
export function decide(comparisons: Comparison[]): void {
  holm(comparisons.map(({ p }) => p)).forEach((adjustedP, index) => {
    const comparison = comparisons[index]!;
    comparison.adjustedP = adjustedP;
    const alike = comparison.interval?.every((end) => Math.abs(end) < SMALLEST_DIFFERENCE);
    if (adjustedP >= LEVEL && !alike) return;
    comparison.verdict =
      adjustedP >= LEVEL ? "alike" : comparison.difference! > 0 ? "better" : "worse";
    comparison.itemsNeeded = comparison.detectable = undefined;
  });
}
