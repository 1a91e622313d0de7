import type { ItemId } from "../../contract/batch.ts";
import { UsageError } from "../../support/errors.ts";
import { isObject } from "../../support/json.ts";
import { readStart, type Source } from "../../support/text-file.ts";
import { quote } from "../../support/text.ts";
import { looseMember } from "../../task/prompt.ts";
import { jsonArray, jsonLines, type Row } from "./json-rows.ts";

export interface Item {
  id: ItemId;
  input: unknown;
}

/** The rows of a JSONL, JSON, CSV or TSV file, told apart by its name or else by its start. */
export async function* readRows(source: Source): AsyncGenerator<Row> {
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
  // One object that wraps a list of rows would otherwise pass for a batch of one.
  let count = 0;
  let wrapper: string | undefined;
  for await (const row of jsonLines(source)) {
    const members = isObject(row.value) && named(/\.json$/i) ? Object.entries(row.value) : [];
    wrapper =
      ++count === 1
        ? members.find(([, part]) => Array.isArray(part) && isObject(part[0]))?.[0]
        : undefined;
    yield row;
  }
  if (wrapper)
    throw new UsageError(
      `${source.name}: it is one object round the list "${wrapper}"; save that list alone, or one row as .jsonl`,
    );
}

export async function* readItems(source: Source): AsyncGenerator<Item & { line: number }> {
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
    yield { id, input: value, line };
  }
}
