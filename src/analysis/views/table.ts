// Reports are lists of sections, which the terminal and the page each draw in their own way.
import { duration } from "../../support/text.ts";
import type { Interval, Rate } from "../statistics.ts";

export interface Section {
  title: string;
  /** The first row is the header. There are none in a section that is only notes. */
  rows: string[][];
  notes?: string[];
}

export const NONE = "–";

const DOLLARS = { style: "currency", currency: "USD" } as const;
const CENTS = new Intl.NumberFormat("en-US", DOLLARS);
const SMALL_SUMS = new Intl.NumberFormat("en-US", { ...DOLLARS, maximumSignificantDigits: 3 });

export const percent = (share: number | null) =>
  share === null ? NONE : `${Number((share * 100).toFixed(1))}%`;
export const decimal = (value: number | null, digits = 3) =>
  value === null ? NONE : String(Number(value.toFixed(digits)));
export const whole = (value: number | null) =>
  value === null ? NONE : Math.round(value).toLocaleString("en-US");
export const dollars = (value: number | null) =>
  value === null ? "unknown" : (value >= 1 ? CENTS : SMALL_SUMS).format(value);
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

/** One column for each cohort. A row is left out if its cell is `false` for every one. */
export function sideBySide<Cohort extends { name: string }>(
  title: string,
  cohorts: Cohort[],
  cellsOf: (cohort: Cohort) => Record<string, string | false>,
  notes?: string[],
): Section {
  const columns = cohorts.map(cellsOf);
  const labels = [...new Set(columns.flatMap((column) => Object.keys(column)))];
  const rows = labels
    .filter((label) => columns.some((column) => column[label]))
    .map((label) => [label, ...columns.map((column) => column[label] || NONE)]);
  return { title, rows: [["", ...cohorts.map(({ name }) => name)], ...rows], notes };
}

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
        ...(rows.length > 0 ? [drawTable(rows, "  ")] : []),
        ...notes.map((note) => `  ${printable(note)}`),
      ].join("\n"),
    )
    .join("\n\n");
}
