import type { ItemResult } from "../contract/batch.ts";
import { succeeded } from "../contract/status.ts";
import { UsageError } from "../support/errors.ts";
import { quote } from "../support/text.ts";
import { valueAt } from "../validation/pointer.ts";
import { boundedMeanInterval, type Interval, ratio, wilson } from "./statistics.ts";

export interface ScoreOptions {
  /** A JSON Pointer into each value. */
  pointer: string;
  /** The lowest and highest score. Numbers need it. */
  range?: [number, number];
  /** What each label scores. Default: 1 for pass, yes, true and correct, and 0 for their opposites. */
  labels?: Record<string, number>;
}

export interface Score {
  /** The field that was scored. */
  pointer: string;
  /** Over the scored items only. Null if there are none. */
  mean: number | null;
  interval: Interval | null;
  scored: number;
  unscored: number;
  /** The mean over all items, had each unscored one got the lowest score, and the highest. */
  worstCase: number | null;
  bestCase: number | null;
}

const USUAL_LABELS = {
  pass: 1,
  fail: 0,
  yes: 1,
  no: 0,
  true: 1,
  false: 0,
  correct: 1,
  incorrect: 0,
};

export class ScoreTally {
  private readonly options: ScoreOptions;
  private readonly labels: Map<string, number>;
  private readonly range: [number, number];
  private valid = 0;
  private present = 0;
  private scored = 0;
  private sum = 0;
  private squares = 0;
  private binary = true;

  constructor(options: ScoreOptions) {
    this.options = options;
    this.labels = new Map(
      Object.entries(options.labels ?? USUAL_LABELS).map(([label, score]) => [
        label.toLowerCase(),
        score,
      ]),
    );
    this.range = options.range ?? [
      Math.min(...this.labels.values()),
      Math.max(...this.labels.values()),
    ];
    if (!(this.range[0] < this.range[1]))
      throw new UsageError("--range: the lowest score must be below the highest, as in 1..5");
  }

  add(result: ItemResult): void {
    if (!succeeded(result)) return;
    this.valid += 1;
    const seen = valueAt(result.value, this.options.pointer);
    if (seen !== undefined) this.present += 1;
    if (seen === undefined || seen === null) return;
    const [low, high] = this.range;
    const score = this.scoreOf(seen, result);
    const share = (score - low) / (high - low);
    this.scored += 1;
    this.sum += score;
    this.squares += share ** 2;
    this.binary &&= share === 0 || share === 1;
  }

  /** `total` counts every item of the batch, also those with no result. */
  score(total: number): Score {
    if (this.valid > 0 && this.present === 0) {
      throw new UsageError(
        `--score: no value has anything at ${this.options.pointer}; give a JSON Pointer into the value, such as /verdict`,
      );
    }
    const { scored, sum } = this;
    const [low, high] = this.range;
    const shares = (sum - low * scored) / (high - low);
    const interval = this.binary
      ? wilson(shares, scored)
      : boundedMeanInterval(scored, shares, this.squares);
    const unscored = total - scored;
    return {
      pointer: this.options.pointer,
      mean: ratio(sum, scored),
      interval:
        scored === 0 ? null : (interval.map((share) => low + share * (high - low)) as Interval),
      scored,
      unscored,
      worstCase: ratio(sum + unscored * low, total),
      bestCase: ratio(sum + unscored * high, total),
    };
  }

  private scoreOf(seen: unknown, { item }: ItemResult): number {
    const problem = (fix: string) =>
      new UsageError(
        `--score: item ${quote(item)} has ${quote(seen)} at ${this.options.pointer}; ${fix}`,
      );
    const isNumber = typeof seen === "number";
    if (isNumber && !this.options.range)
      throw problem("give the lowest and highest possible score, as --range LOW..HIGH");
    const score = isNumber
      ? seen
      : this.labels.get(typeof seen === "string" ? seen.toLowerCase() : JSON.stringify(seen));
    if (score === undefined)
      throw problem("say what each label scores, as in --labels good=1,fair=0.5,bad=0");
    if (score < this.range[0] || score > this.range[1])
      throw problem(`that is outside the range ${this.range.join("..")}`);
    return score;
  }
}
