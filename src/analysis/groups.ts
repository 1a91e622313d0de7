import type { Agreement } from "./agreement.ts";
import { naturally } from "./categories.ts";
import { totalDollars } from "./cost.ts";
import { Counter } from "./counter.ts";
import { type Mark, textOf } from "./marks.ts";
import type { Figures, Score } from "./score.ts";

/** The items that have the same cell in a column. */
export interface Group {
  /** That cell. Null for the items in which it is empty or missing. */
  group: unknown;
  /** Also those that have no result yet. */
  total: number;
  /** Those count as `not_run`. */
  byStatus: Record<string, number>;
  /** In dollars, or null if a price is unknown. */
  cost: number | null;
  score?: Score;
  agreement?: Agreement;
}

export const groupNameOf = ({ by }: Pick<Mark, "by">) => textOf(by).trim();

export function groupsOf(marks: Mark[], figures?: Figures): Group[] {
  const members = new Map<string, Mark[]>();
  for (const mark of marks) {
    const name = groupNameOf(mark);
    if (members.has(name)) members.get(name)!.push(mark);
    else members.set(name, [mark]);
  }
  return [...members]
    .toSorted(([a], [b]) => naturally(a, b))
    .map(([name, group]) => ({
      group: name === "" ? null : typeof group[0]!.by === "string" ? name : group[0]!.by,
      total: group.length,
      byStatus: Counter.of(group.map(({ status }) => status)).toObject(),
      cost: totalDollars(group.map(({ cost }) => cost)),
      ...figures?.(group),
    }));
}
