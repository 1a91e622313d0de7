// Reports are lists of sections, which the terminal and the page each draw in their own way.
import { printable } from "../../support/text.ts";
import { NONE } from "./numbers.ts";

export interface Section {
  title: string;
  /** The first row is the header. There are none in a section that is only notes. */
  rows: string[][];
  notes?: string[];
}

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
