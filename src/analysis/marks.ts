// One small record for each item of a batch, from which scores, groups and comparisons are worked out.
import type { ItemId, ItemResult } from "../contract/batch.ts";
import { succeeded } from "../contract/status.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { dottedMember, missingField } from "../task/fields.ts";
import { valueAt } from "../validation/pointer.ts";
import { dollarsOf } from "./cost.ts";

export const NOT_RUN = "not_run";

/** An item as the batch was given it. Its id is by default its number, from 1. */
export interface Row {
  id?: ItemId;
  input?: unknown;
}

export type Rows = Iterable<Row> | AsyncIterable<Row>;

export interface Mark {
  /** Absent for an item of which nothing is known but that it has not run. */
  item?: ItemId;
  status: ItemResult["status"] | typeof NOT_RUN;
  valid: boolean;
  inputDigest?: string;
  /** In dollars, or null if a price is unknown. */
  cost: number | null;
  /** What its value has in the field that is scored. */
  verdict?: unknown;
  /** Absent if it is not scored. */
  score?: number;
  /** Whether its verdict is its label, if it has both. */
  agrees?: boolean;
  /** Its cells in the columns that the report groups by, and compares the verdict with. */
  by?: unknown;
  against?: unknown;
}

type Columns = Partial<Record<"by" | "against", string>>;

export function markOf(result: ItemResult, pointer?: string): Mark {
  const { item, status, inputDigest } = result;
  const valid = succeeded(result);
  const verdict = valid && pointer !== undefined ? valueAt(result.value, pointer) : undefined;
  return { item, status, valid, inputDigest, verdict, cost: dollarsOf(result) };
}

export const notRun = (item?: ItemId): Mark => ({ item, status: NOT_RUN, valid: false, cost: 0 });

/** Gives each mark its cells, and adds a mark for each row that has no result. */
export async function joinRows(marks: Mark[], rows: Rows, columns: Columns): Promise<void> {
  const byId = new Map(marks.map((mark) => [String(mark.item), mark]));
  const wanted = (["by", "against"] as const).filter((use) => columns[use] !== undefined);
  let first: Row | undefined;
  let number = 0;
  for await (const row of rows) {
    first ??= row;
    number += 1;
    const { id = number, input } = row;
    const mark = byId.get(String(id)) ?? marks[marks.push(notRun(id)) - 1]!;
    for (const use of wanted) mark[use] = dottedMember(input, columns[use]!);
  }
  const absent = wanted.find((use) => marks.every((mark) => mark[use] === undefined));
  if (absent)
    throw new UsageError(`--${absent}: ${messageOf(missingField(first?.input, columns[absent]!))}`);
}

/** A cell or a verdict as text. One that is missing or null is empty. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : value === null ? "" : (JSON.stringify(value) ?? "");
}
