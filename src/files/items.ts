import { createHash } from "node:crypto";
import type { ItemId } from "../contract/batch.ts";
import { messageOf, UsageError } from "../contract/errors.ts";
import { isObject } from "../contract/json.ts";
import { parseRequest } from "../contract/request.ts";
import { quote } from "../contract/text.ts";
import { looseMember } from "../task/prompt.ts";
import type { AnyTask } from "../task/task.ts";
import { jsonArray, jsonLines, type Row } from "./json-rows.ts";
import { readStart, type Source } from "./text.ts";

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

interface Survey {
  total: number;
  /** Changes when any item does, but not when the file is only saved differently. */
  fingerprint: string;
}

/** Reads every item before any is paid for, and names the first that could not run. */
export async function surveyItems(source: Source, task?: AnyTask): Promise<Survey> {
  const lines = new Map<string, number>();
  const hash = createHash("sha256");
  for await (const { id, input, line } of readItems(source)) {
    const where = `${source.name}:${line}`;
    const earlier = lines.get(String(id));
    if (earlier)
      throw new UsageError(
        `${where}: the id ${quote(id)} is also on line ${earlier}; give each item its own`,
      );
    lines.set(String(id), line);
    parseRequest({ task: task?.name ?? "task", input }, where);
    if (task) await checkInput(task, input, where);
    hash.update(JSON.stringify([id, input]));
  }
  if (lines.size === 0) throw new UsageError(`${source.name}: there are no items in it`);
  return { total: lines.size, fingerprint: hash.digest("hex") };
}

/** Throws if the task's prompt or schema cannot be made from an input. */
export async function checkInput(task: AnyTask, input: unknown, where: string): Promise<void> {
  try {
    task.schemaFor(input);
    await task.promptFor(input);
  } catch (error) {
    throw new UsageError(`${where}: ${messageOf(error)}`);
  }
}
