import { duration } from "../../support/text.ts";
// Reports are lists of sections, which the terminal and the page each draw in their own way.
import type { Interval, Rate } from "../statistics.ts";

export interface Section {
  title: string;
  /** The first row is the header. */
  rows: string[][];
  notes?: string[];
}

export const NONE = "–";

export const percent = (share: number | null) =>
  share === null ? NONE : `${Number((share * 100).toFixed(1))}%`;
export const decimal = (value: number | null, digits = 3) =>
  value === null ? NONE : String(Number(value.toFixed(digits)));
export const whole = (value: number | null) =>
  value === null ? NONE : Math.round(value).toLocaleString("en-US");
export const time = (ms: number | null | undefined) =>
  ms === null || ms === undefined ? NONE : duration(ms);
export const between = (interval: Interval | null, show: (value: number) => string) =>
  interval?.map((end) => show(end)).join(" to ") ?? NONE;

export const fraction = ({ count, of, rate }: Rate) =>
  of === 0 ? NONE : `${whole(count)} of ${whole(of)} (${percent(rate)})`;
export const estimate = (rate: Rate | null | undefined) =>
  !rate || rate.of === 0
    ? NONE
    : `${percent(rate.rate)} [${between(rate.interval, percent)}] of ${whole(rate.of)}`;

/** Text from a model or a file may hold escape sequences that a terminal would obey. */
export function printable(text: string): string {
  return text.replaceAll(
    /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function drawTable(rows: string[][], indent = ""): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replaceAll(/[\n\t]/g, " ")));
  const widths = cells[0]!.map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) =>
      (indent + row.map((cell, column) => cell.padEnd(widths[column]!)).join("  ")).trimEnd(),
    )
    .join("\n");
}

export function drawSections(sections: Section[]): string {
  return sections
    .map(({ title, rows, notes = [] }) =>
      [
        printable(title),
        drawTable(rows, "  "),
        ...notes.map((note) => `  ${printable(note)}`),
      ].join("\n"),
    )
    .join("\n\n");
}
