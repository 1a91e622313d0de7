import type { ItemResult } from "../contract/batch.ts";
import { UsageError } from "../support/errors.ts";
import type { Agreement } from "./agreement.ts";
import { type Costs, CostTally } from "./cost.ts";
import { type Endings, EndingTally } from "./endings.ts";
import { type Group, groupsOf } from "./groups.ts";
import { joinRows, type Mark, markOf, notRun, type Rows } from "./marks.ts";
import { CategoryTally, type RepairMeasures, RepairTally } from "./measures.ts";
import { Scale, type ScoreOptions } from "./scale.ts";
import { type Score, scoreMarks } from "./score.ts";

export interface Report extends Endings, Costs {
  version: 1;
  name: string;
  /** Every item of the batch, also those that have no result yet. */
  total: number;
  notRun: number;
  repair: RepairMeasures;
  byCategory: Record<string, RepairMeasures>;
  score?: Score;
  agreement?: Agreement;
  /** The column that the groups come from. */
  by?: string;
  groups?: Group[];
}

export interface ReportOptions {
  name?: string;
  /** How many items the batch has, if more than there are results. */
  total?: number;
  /** Dollars that went on results that have since been replaced. */
  costReplaced?: number;
  score?: ScoreOptions;
  /** The batch's items, which `by` and `against` name a column of. */
  items?: Rows;
  /** Report on the items of each value of this column. */
  by?: string;
  /** Compare the field that is scored with the labels in this column. */
  against?: string;
}

type Results = Iterable<ItemResult> | AsyncIterable<ItemResult>;

/** Reads results once, keeping only a few figures of each. */
export async function buildReport(results: Results, options?: ReportOptions): Promise<Report> {
  return (await markAndReport(results, options)).report;
}

export async function markAndReport(
  results: Results,
  { name = "results", total = 0, costReplaced = 0, score, items, by, against }: ReportOptions = {},
): Promise<{ report: Report; marks: Mark[] }> {
  if (against !== undefined && !score)
    throw new UsageError("--against goes with --score, which names the field to compare");
  if (!items && (by ?? against) !== undefined)
    throw new UsageError("by and against name a column of the items, so give those too");
  const scale = score && new Scale(score);
  const [endings, cost] = [new EndingTally(), new CostTally()];
  const [repair, categories] = [new RepairTally(), new CategoryTally()];
  const marks: Mark[] = [];
  for await (const result of results) {
    marks.push(markOf(result, score?.pointer));
    for (const tally of [endings, repair, categories, cost]) tally.add(result);
  }
  const run = marks.length;
  if (items) await joinRows(marks, items, { by, against });
  while (marks.length < total) marks.push(notRun());

  const figures = scale && scoreMarks(marks, scale, against);
  const report: Report = {
    version: 1,
    name,
    total: marks.length,
    notRun: marks.length - run,
    ...figures?.(marks),
    ...(by !== undefined && { by, groups: groupsOf(marks, figures) }),
    ...endings.endings(),
    repair: repair.measures(),
    byCategory: categories.measures(),
    ...cost.costs(costReplaced),
  };
  return { report, marks };
}
