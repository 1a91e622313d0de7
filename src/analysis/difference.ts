import type { Pairing } from "./pairing.ts";
import {
  boundedMeanInterval,
  type Interval,
  meanInterval,
  pairedInterval,
  ratio,
  sum,
} from "./statistics.ts";

/** The scores of a second batch less those of a first, item by item. */
export interface Difference extends Pick<Pairing, "inputsDiffer"> {
  /** Items that both scored. The difference and its interval cover only these. */
  paired: number;
  /** Items that either left unscored. */
  unscored: number;
  /** The mean difference. Null if no item is paired. */
  difference: number | null;
  interval: Interval | null;
  /** How many paired items the second scored higher, and lower. */
  higher: number;
  lower: number;
  /** The difference over all items, had every missing score gone against the second, and for it. */
  worstCase: number;
  bestCase: number;
}

export function differenceOf({ pairs, inputsDiffer }: Pairing, range: Interval): Difference {
  const scored = pairs.flatMap(([{ score: first }, { score: second }]) =>
    first === undefined || second === undefined ? [] : [{ first, second }],
  );
  const changes = scored.map(({ first, second }) => second - first);
  const overAll = (firstIfUnscored: number, secondIfUnscored: number) =>
    sum(pairs.map(([a, b]) => (b.score ?? secondIfUnscored) - (a.score ?? firstIfUnscored))) /
    pairs.length;
  const [low, high] = range;
  return {
    paired: scored.length,
    unscored: pairs.length - scored.length,
    difference: ratio(sum(changes), scored.length),
    interval: scored.length === 0 ? null : intervalOf(scored, range),
    higher: changes.filter((change) => change > 0).length,
    lower: changes.filter((change) => change < 0).length,
    worstCase: overAll(high, low),
    bestCase: overAll(low, high),
    inputsDiffer,
  };
}

function intervalOf(scored: { first: number; second: number }[], [low, high]: Interval): Interval {
  const width = high - low;
  const count = (a: number, b: number) =>
    scored.filter(({ first, second }) => first === a && second === b).length;
  // `pairedInterval` takes the second from the first, so the two change places.
  const ends = {
    both: count(high, high),
    onlyFirst: count(low, high),
    onlySecond: count(high, low),
    neither: count(low, low),
  };
  if (sum(Object.values(ends)) === scored.length)
    return pairedInterval(ends).map((share) => share * width) as Interval;

  const changes = scored.map(({ first, second }) => second - first);
  if (changes.some((change) => change !== changes[0]))
    return meanInterval(changes).map((end) => Math.min(Math.max(end, -width), width)) as Interval;
  // A sample with no spread would make Student's interval a point.
  const share = (changes[0]! + width) / (2 * width);
  const { length } = changes;
  return boundedMeanInterval(length, length * share, length * share ** 2).map(
    (end) => (2 * end - 1) * width,
  ) as Interval;
}
