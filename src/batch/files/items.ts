import { dirname } from "node:path";
import type { ItemId } from "../../contract/batch.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { readStart, type Source } from "../../support/text-file.ts";
import { quote } from "../../support/text.ts";
import { looseMember } from "../../task/fields.ts";
import { attachFiles } from "./attachments.ts";
import { firstValue, jsonArray, jsonLines, type Row } from "./json-rows.ts";
import { whyNotOneItem } from "./whole-table.ts";

export interface ItemSource extends Source {
  /** The columns whose cells name files. */
  attach?: string[];
}

export interface Item {
  id: ItemId;
  input: unknown;
}

/**
 * The rows of a JSONL, JSON, CSV or TSV file, told apart by its name or else by its start.
 * An object that has text or null in `rowField` is surely a row, and not a whole table.
 */
export async function* readRows(source: Source, rowField?: string): AsyncGenerator<Row> {
  const start = await readStart(source);
  const first = start.trimStart();
  const named = (pattern: RegExp) => pattern.test(source.name);
  if (start.includes("\0"))
    throw new UsageError(`${source.name}: the file is not UTF-8 text; save it as UTF-8`);
  if (named(/\.[ct]sv$/i) || !(named(/\.(nd)?jsonl?$/i) || /^([[{]|"[^"\n]*"\s*\n)/.test(first))) {
    const { tableRows } = await import("./table-rows.ts");
    return yield* tableRows(source, start);
  }
  const isList = first.startsWith("[") && !/^.*]\s*\n\s*\[/.test(first);
  if (isList) return yield* jsonArray(source);
  const refuseWholeTable = (value: unknown) => {
    const own = rowField === undefined ? undefined : looseMember(value, rowField);
    if (own === null || typeof own === "string") return;
    const problem = whyNotOneItem(value, named(/\.(jsonl|ndjsonl?)$/i));
    if (problem) throw new UsageError(`${source.name}: ${problem}`);
  };
  if (/^\{\s*\n/.test(first)) refuseWholeTable(await firstValue(source));
  // The first row waits for the second, as only then is it known not to be the whole file.
  const rows = jsonLines(source);
  const opening = [await rows.next(), await rows.next()].flatMap((row) =>
    row.done ? [] : [row.value],
  );
  if (opening.length === 1) refuseWholeTable(opening[0]!.value);
  try {
    yield* opening;
    yield* rows;
  } finally {
    await rows.return(undefined);
  }
}

export async function* readItems(source: ItemSource): AsyncGenerator<Item & { line: number }> {
  let number = 0;
  for await (const { value, line } of readRows(source)) {
    number += 1;
    const given = looseMember(value, "id") ?? number;
    const id = typeof given === "string" ? given.trim() : given;
    if (
      (typeof id !== "string" && typeof id !== "number") ||
      id === "" ||
      String(id).length > 500
    ) {
      throw new UsageError(
        `${source.name}:${line}: the id is ${quote(id)}; use a number, or text of up to 500 characters`,
      );
    }
    yield { id, input: source.attach ? await withFiles(value, source, line) : value, line };
  }
}

/** Paths start from the folder of the items file, or from the current one if the items are piped in. */
function withFiles(row: unknown, { path, name, attach }: ItemSource, line: number) {
  return attachFiles(row, attach!, path === name ? dirname(path) : ".").catch((error: unknown) => {
    throw new UsageError(`${name}:${line}: --attach: ${messageOf(error)}`);
  });
}
