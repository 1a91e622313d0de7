// What a verdict scores.
import { UsageError } from "../support/errors.ts";
import { quote } from "../support/text.ts";
import { type Mark, textOf } from "./marks.ts";

export interface ScoreOptions {
  /** A JSON Pointer into each value. */
  pointer: string;
  /** The lowest and highest score. Numbers need it. */
  range?: [number, number];
  /** What each label scores. Default: 1 for pass, yes, true and correct, and 0 for their opposites. */
  labels?: Record<string, number>;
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

export class Scale {
  readonly pointer: string;
  readonly range: [low: number, high: number];
  private readonly options: ScoreOptions;
  private readonly labels: Map<string, number>;

  constructor(options: ScoreOptions) {
    this.options = options;
    this.pointer = options.pointer;
    const labels = Object.entries(options.labels ?? USUAL_LABELS);
    this.labels = new Map(labels.map(([label, score]) => [label.toLowerCase(), score]));
    const scores = labels.map(([, score]) => score);
    this.range = options.range ?? [Math.min(...scores), Math.max(...scores)];
    if (!(this.range[0] < this.range[1]))
      throw new UsageError("--range: the lowest score must be below the highest, as in 1..5");
  }

  scoreOfLabel(label: string): number | undefined {
    return this.labels.get(label.toLowerCase());
  }

  /** False where nothing says that one of these verdicts is better than another. */
  appliesTo(verdicts: unknown[]): boolean {
    if (this.options.range ?? this.options.labels) return true;
    return verdicts.some((verdict) => this.scoreOfLabel(textOf(verdict)) !== undefined);
  }

  scoreOf({ item, verdict }: Mark): number {
    const problem = (fix: string) =>
      new UsageError(
        `--score: item ${quote(item)} has ${quote(verdict)} at ${this.pointer}; ${fix}`,
      );
    const isNumber = typeof verdict === "number";
    if (isNumber && !this.options.range)
      throw problem("give the lowest and highest possible score, as --range LOW..HIGH");
    const score = isNumber ? verdict : this.scoreOfLabel(textOf(verdict));
    if (score === undefined)
      throw problem(
        "say what each label scores, as in --labels good=1,fair=0.5,bad=0, or name a column of right answers with --against",
      );
    if (score < this.range[0] || score > this.range[1])
      throw problem(`that is outside the range ${this.range.join("..")}`);
    return score;
  }
}
