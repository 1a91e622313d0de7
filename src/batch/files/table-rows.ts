// CSV and TSV as spreadsheets save them.
import { Readable } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseWhole } from "csv-parse/sync";
import { UsageError } from "../../support/errors.ts";
import { readText, type Source } from "../../support/text-file.ts";
import { plural, quote } from "../../support/text.ts";
import type { Row } from "./json-rows.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_ROWS = 50;
const OPEN_QUOTE =
  'a quote opens a cell that does not end in its row; quote the cell, and write a quote inside it as "", or use JSONL';

const LENIENT: Options = {
  relax_column_count: true,
  relax_quotes: true,
  record_delimiter: ["\r\n", "\n", "\r"],
};

const filled = (cells: string[]) => cells.filter((cell) => cell.trim()).length;
const isNote = (cells: string[]) => filled(cells) === 0 || /^sep=.?$/i.test(cells[0]!);

/** `start` is the beginning of the file, from which the delimiter and the header's row are learnt. */
export async function* tableRows(source: Source, start: string): AsyncGenerator<Row> {
  const { delimiter, rows } = bestSplit(start, /\.tsv$/i.test(source.name) ? "\t" : ",");
  const headerAt = headerIndex(rows);
  const text = Readable.from(readText(source));
  const parser = text.pipe(
    parse({
      ...LENIENT,
      delimiter,
      raw: true,
      ltrim: delimiter !== "\t" && paddedHeader(rows[headerAt]),
    }),
  );
  text.on("error", (error) => parser.destroy(error));

  let header: string[] | undefined;
  let [seen, next] = [0, 1];
  try {
    for await (const { record, raw } of parser as AsyncIterable<{
      record: string[];
      raw: string;
    }>) {
      const line = next;
      next += raw.match(/\r\n|\r|\n/g)?.length ?? 1;
      if (isNote(record) || seen++ < headerAt) continue;
      const where = `${source.name}:${line}`;
      if (header && swallowsRows(record, raw, delimiter, header.length)) {
        throw new UsageError(`${where}: ${OPEN_QUOTE}`);
      }
      if (!header) header = namesOf(record, where, /\.[ct]sv$/i.test(source.name));
      else if (record.some((cell, index) => cell.trim() !== header![index]))
        yield { value: rowOf(header, record, where), line };
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new UsageError(`${source.name}:${next}: ${OPEN_QUOTE}`);
  }
}

/** The delimiter that splits most rows into the same number of cells. */
function bestSplit(start: string, usual: string): { delimiter: string; rows: string[][] } {
  const splits = [...new Set([usual, ...DELIMITERS])].map((delimiter) => {
    const parsed = parseWhole(start, {
      ...LENIENT,
      delimiter,
      to: SAMPLE_ROWS,
      skip_records_with_error: true,
    }) as string[][];
    const rows = parsed.filter((cells) => !isNote(cells));
    const width = rows[headerIndex(rows)]?.length ?? 0;
    const agreeing = width > 1 ? rows.filter((cells) => cells.length === width).length : 0;
    return {
      delimiter,
      rows,
      agreeing: agreeing * 2 >= rows.length || headerIndex(rows) === 0 ? agreeing : 0,
    };
  });
  return splits.reduce((best, split) => (split.agreeing > best.agreeing ? split : best));
}

/** A title fills a cell or two. The header is the first row about as full as the table under it. */
function headerIndex(rows: string[][]): number {
  // pandas and R leave the name of the first column blank.
  const counts = rows.map((cells) =>
    /^#\s/.test(cells[0]!) ? 0 : filled(cells) + (cells[0] ? 0 : 1),
  );
  const typical = counts.toSorted((a, b) => a - b)[Math.floor(counts.length * 0.7)] ?? 0;
  const index = counts.findIndex((count) => count >= Math.max(Math.min(typical, 2), typical * 0.6));
  // Under a one-word heading, sentences with commas are a column that lacks its quotes.
  return index === 1 && /^\w+$/.test(rows[0]!.join()) && paddedHeader(rows[1])
    ? 0
    : Math.max(index, 0);
}

/** Whether a record has run on over the rows after it, because a stray quote opened a quoted cell. */
function swallowsRows(cells: string[], raw: string, delimiter: string, width: number): boolean {
  const long = cells.filter((cell) => cell.includes("\n"));
  if (long.length === 0 || width < 2) return false;
  if (delimiter !== "\t") return long.some((cell) => isUnclosed(cell, delimiter, width));
  // Many programs write TSV with no quoting at all, so each line may be a row by itself.
  const lines = raw
    .split(/\r\n|\r|\n/)
    .filter(Boolean)
    .map((line) => line.split(delimiter));
  if (lines.some((line) => line.length !== width)) return false;
  if (long.some((cell) => !raw.includes(`"${cell.replaceAll('"', '""')}"`))) return true;
  // Both readings are sound. The quotes are believed unless the lines look like the table's rows.
  const firsts = lines.map(([first]) => first!.replaceAll(/\d+/g, "0"));
  const numberedAlike = firsts.every((first) => first.includes("0") && first === firsts[0]);
  return numberedAlike || (width > 2 && lines.length > 2 && firsts.every(Boolean));
}

function isUnclosed(cell: string, delimiter: string, width: number): boolean {
  const [, ...later] = cell.split("\n");
  return (
    cell.startsWith('"') &&
    cell.split('"').length % 2 === 1 &&
    !cell.endsWith('"') &&
    later.every((line) => line.split(delimiter).length === width)
  );
}

/** As in `id, question`, where the space belongs to no cell. */
function paddedHeader(cells: string[] = []): boolean {
  return cells.length > 1 && cells.slice(1).every((cell) => cell.startsWith(" "));
}

function namesOf(cells: string[], where: string, surelyTable: boolean): string[] {
  const names = cells.map((cell) => cell.trim());
  if (
    !surelyTable &&
    names.some((name) => /[.?!]$|(\s\S+){3}/.test(name) || (names.length === 1 && /\s/.test(name)))
  ) {
    throw new UsageError(
      `${where}: this is neither JSON nor the header of a table; add a header line, or use JSONL`,
    );
  }
  const repeated = names.find((name, index) => name && names.indexOf(name) < index);
  if (repeated)
    throw new UsageError(`${where}: two columns are named ${quote(repeated)}; rename one`);
  return names;
}

function rowOf(header: string[], cells: string[], where: string): Record<string, string> {
  const named = header.findLastIndex(Boolean) + 1;
  // An unnamed first column is the row index that pandas and R write.
  const stray = cells.some((cell, index) => cell.trim() && !header[index] && index > 0);
  if (stray || cells.length < named) {
    throw new UsageError(
      `${where}: the row has ${plural(cells.length, "cell")} but the header names ${plural(filled(header), "column")}; ` +
        "put quotes round any cell that holds the delimiter",
    );
  }
  // Windows line ends reach into cells too.
  return Object.fromEntries(
    header.flatMap((name, index) => (name ? [[name, cells[index]!.replaceAll("\r\n", "\n")]] : [])),
  );
}
