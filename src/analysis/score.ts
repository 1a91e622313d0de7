import { UsageError } from "../support/errors.ts";
import { type Agreement, agreementOf } from "./agreement.ts";
import { categoriesOf } from "./categories.ts";
import type { Mark } from "./marks.ts";
import type { Scale } from "./scale.ts";
import { boundedMeanInterval, type Interval, ratio, sum, wilson } from "./statistics.ts";

export interface Score {
  /** The field that was scored. */
  pointer: string;
  /** Set where verdicts have no scores of their own: an item then scores 1 if it agrees with this column. */
  against?: string;
  /** Over the scored items only. Null if there are none. */
  mean: number | null;
  interval: Interval | null;
  scored: number;
  unscored: number;
  /** The mean over all items, had each unscored one got the lowest score, and the highest. */
  worstCase: number | null;
  bestCase: number | null;
}

/** The figures of any set of a batch's items. */
export type Figures = (marks: Mark[]) => { score: Score; agreement?: Agreement };

/** Gives each mark that has a verdict its score. `against` is the column that holds the labels. */
export function scoreMarks(all: Mark[], scale: Scale, against?: string): Figures {
  const { pointer } = scale;
  if (all.some(({ valid }) => valid) && all.every(({ verdict }) => verdict === undefined))
    throw new UsageError(
      `--score: no value has anything at ${pointer}; give a JSON Pointer into the value, such as /verdict`,
    );
  const judged = all.filter(({ verdict }) => verdict !== undefined && verdict !== null);
  const categories = against === undefined ? undefined : categoriesOf(all, judged, scale, against);
  const byAgreement = categories && !scale.appliesTo(judged.map(({ verdict }) => verdict));
  for (const mark of judged) {
    const { label, verdict } = categories?.get(mark) ?? {};
    if (label !== undefined) mark.agrees = label === verdict;
    if (!byAgreement) mark.score = scale.scoreOf(mark);
    else if (label !== undefined) mark.score = Number(mark.agrees);
  }
  return (marks) => ({
    score: { pointer, ...(byAgreement && { against }), ...meanOf(marks, scale.range) },
    agreement:
      categories &&
      agreementOf(
        against!,
        marks.map((mark) => categories.get(mark)),
        categories.names,
      ),
  });
}

function meanOf(marks: Mark[], [low, high]: Interval): Omit<Score, "pointer"> {
  const scores = marks.flatMap(({ score }) => score ?? []);
  const shares = scores.map((score) => (score - low) / (high - low));
  const [scored, unscored] = [scores.length, marks.length - scores.length];
  const interval = shares.every((share) => share === 0 || share === 1)
    ? wilson(sum(shares), scored)
    : boundedMeanInterval(scored, sum(shares), sum(shares.map((share) => share ** 2)));
  return {
    mean: ratio(sum(scores), scored),
    interval:
      scored === 0 ? null : (interval.map((share) => low + share * (high - low)) as Interval),
    scored,
    unscored,
    worstCase: ratio(sum(scores) + unscored * low, marks.length),
    bestCase: ratio(sum(scores) + unscored * high, marks.length),
  };
}
