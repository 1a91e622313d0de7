import { UsageError } from "../../support/errors.ts";
import { readAll, readLines, type Source } from "../../support/text-file.ts";
import { endOfMatch } from "../../validation/reader/match.ts";
import { parseValue } from "../../validation/reader/parser.ts";

export interface Row {
  value: unknown;
  line: number;
}

const GAP = /(?:[\s,]|\/\/.*)*/y;

/** The reply parser reads them, as `JSON.parse` would round a long id without a word. */
function readValue(text: string, start: number, lineAt: (offset: number) => string) {
  const read = parseValue(text, start);
  if (read.kind === "parsed" && !read.flaw) return read;
  const { code, message, path } = read.kind === "parsed" ? read.flaw! : read.issue();
  const cause =
    code === "truncated"
      ? "the JSON ends too early; keep each row whole, and on one line in JSONL"
      : message;
  const fix = code === "number_inexact" ? " Put it in quotes." : "";
  throw new UsageError(
    `${lineAt(read.kind === "parsed" ? start : read.end)}: ${path && `${path}: `}${cause}${fix}`,
  );
}

/** One value that a user wrote. `where` opens each error message. */
export function parseJson(text: string, where: string): unknown {
  const { value, end } = readValue(text, 0, () => where);
  if (/^[\s,]*$/.test(text.slice(end))) return value;
  throw new UsageError(
    `${where}: text follows the JSON value; give one value, and one to a line in JSONL`,
  );
}

/** The value that a file begins with, over however many lines, if it can be read. */
export async function firstValue(source: Source): Promise<unknown> {
  const read = parseValue(await readAll(source), 0);
  return read.kind === "parsed" ? read.value : undefined;
}

export async function* jsonLines(source: Source): AsyncGenerator<Row> {
  for await (const { text, line } of readLines(source)) {
    if (!/^\s*(#|\/\/)/.test(text))
      yield { value: parseJson(text, `${source.name}:${line}`), line };
  }
}

export async function* jsonArray(source: Source): AsyncGenerator<Row> {
  const text = await readAll(source);
  let [counted, line] = [0, 1];
  const lineAt = (offset: number) => {
    for (; counted < offset; counted += 1) if (text[counted] === "\n") line += 1;
    return `${source.name}:${line}`;
  };
  const pastGap = (from: number) => endOfMatch(GAP, text, from)!;
  let at = pastGap(text.indexOf("[") + 1);
  while (text[at] !== "]") {
    lineAt(at);
    const row = { line };
    const { value, end } = readValue(text, at, lineAt);
    yield { value, ...row };
    at = pastGap(end);
  }
  if (text.slice(at + 1).trim())
    throw new UsageError(`${lineAt(at)}: text follows the end of the list`);
}
