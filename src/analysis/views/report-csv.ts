// One row for each item, for a spreadsheet.
import { stringify } from "csv-stringify/sync";
import { CELL_CHARS } from "../../batch/files/item-copy.ts";
import { isObject } from "../../support/json.ts";
import { clip } from "../../support/text.ts";
import { memberOf } from "../../validation/pointer.ts";
import type { ItemDetails, Listing } from "../item-details.ts";
import { textOf } from "../marks.ts";

/** Without it, Excel reads the file in the system's old code page. */
const BYTE_ORDER_MARK = "\uFEFF";
/** A spreadsheet would run such a cell, even after white space. The last four are full-width. */
const FORMULA = /^[\t\r]|^\s*[=+\-@＝＋－＠]/;
const NUMBER = /^-\d+(\.\d+)?$/;

type Part = "input" | "value";
type Column = [header: string, cell: (item: ItemDetails, file: string) => unknown];

const ENDING: Column[] = [
  ["status", ({ status }) => status],
  ["reason", ({ result }) => result?.reason],
];
const EFFORT: Column[] = [
  ["attempts", ({ result }) => result?.attempts],
  ["model", ({ result }) => result?.model],
  ["cost", ({ result, cost }) => result && cost && Number(cost.toPrecision(12))],
];

export async function* reportCsv(listings: Listing[], scored: boolean): AsyncGenerator<string> {
  const columns = await columnsOf(listings, scored);
  yield BYTE_ORDER_MARK + rowOf(columns.map(([header]) => header));
  for (const listing of listings) {
    for await (const item of listing.items())
      yield rowOf(columns.map(([, cell]) => cell(item, listing.name)));
  }
}

async function columnsOf(listings: Listing[], scored: boolean): Promise<Column[]> {
  const fields = { input: new Set<string>(), value: new Set<string>() };
  for (const listing of listings) {
    for await (const item of listing.items()) {
      for (const part of ["input", "value"] as const)
        for (const field of Object.keys(fieldsOf(item, part))) fields[part].add(field);
    }
  }
  const opening: Column[] = [["item", ({ item }) => item]];
  if (listings.length > 1) opening.push(["file", (_item, file) => file]);
  const closing: Column[] = scored ? [["score", ({ score }) => score], ...EFFORT] : EFFORT;

  // A field keeps its own name unless an earlier column, or one of ours, has it.
  const taken = new Set([...opening, ...ENDING, ...closing].map(([header]) => header));
  const named = (part: Part) =>
    Array.from(fields[part], (field): Column => {
      let header = field;
      while (taken.has(header)) header = `${part}.${header}`;
      taken.add(header);
      return [header, (item) => memberOf(fieldsOf(item, part), field)];
    });
  return [...opening, ...named("input"), ...ENDING, ...named("value"), ...closing];
}

/** An input or a value that is not an object fills one column. */
function fieldsOf({ input, result }: ItemDetails, part: Part): Record<string, unknown> {
  const whole = part === "input" ? input : result?.value;
  return isObject(whole) ? whole : whole === undefined ? {} : { [part]: whole };
}

function rowOf(cells: unknown[]): string {
  return stringify([cells.map(asCell)], { quoted_string: true, record_delimiter: "windows" });
}

function asCell(value: unknown): string | number | undefined {
  if (typeof value === "number") return value;
  const text = clip(textOf(value), CELL_CHARS);
  return FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text || undefined;
}
