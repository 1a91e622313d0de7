// Cohen's kappa. A table has a row for each label and a column for each verdict, in the same order.
import { type Interval, sum, Z } from "./statistics.ts";

type Table = number[][];

/** The interval uses the large-sample variance of Fleiss, Cohen and Everitt. */
export function cohensKappa(table: Table): { kappa: number | null; interval: Interval | null } {
  const total = sum(table.map(sum));
  const rows = table.map((row) => sum(row) / total);
  const columns = table.map((_, column) => sum(table.map((row) => row[column]!)) / total);
  const observed = sum(table.map((row, index) => row[index]!)) / total;
  const chance = sum(rows.map((share, index) => share * columns[index]!));
  if (total === 0 || chance === 1) return { kappa: null, interval: null };

  const kappa = (observed - chance) / (1 - chance);
  const squares = table.flatMap((row, label) =>
    row.map((count, verdict) => {
      const influence =
        Number(label === verdict) - (columns[label]! + rows[verdict]!) * (1 - kappa);
      return (count / total) * influence ** 2;
    }),
  );
  const variance = (sum(squares) - (kappa - chance * (1 - kappa)) ** 2) / total;
  const half = (Z * Math.sqrt(Math.max(variance, 0))) / (1 - chance);
  return { kappa, interval: [Math.max(kappa - half, -1), Math.min(kappa + half, 1)] };
}

/** The lowest and highest kappa once `waiting[label]` more items of each label have verdicts. */
export function kappaBounds(table: Table, waiting: number[]): [number | null, number | null] {
  return [extremeKappa(table, waiting, -1), extremeKappa(table, waiting, 1)];
}

/**
 * With the labels fixed, kappa is a ratio of two sums that are linear in the verdicts. So giving each
 * label the verdict that gains most at the kappa so far, until that stops moving, is exact (Dinkelbach).
 */
function extremeKappa(table: Table, waiting: number[], direction: 1 | -1): number | null {
  const counts = table.map((row, label) => sum(row) + waiting[label]!);
  const total = sum(counts);
  const verdictFor = (label: number, kappa: number) => {
    const gains = counts.map(
      (count, verdict) => direction * (Number(label === verdict) - ((1 - kappa) * count) / total),
    );
    return gains.indexOf(Math.max(...gains));
  };
  for (let extreme: number | null = null; ;) {
    const filled = table.map((row, label) => {
      const verdict = verdictFor(label, extreme ?? 1);
      return row.with(verdict, row[verdict]! + waiting[label]!);
    });
    const { kappa } = cohensKappa(filled);
    if (kappa === null || (extreme !== null && direction * kappa <= direction * extreme))
      return extreme;
    extreme = kappa;
  }
}
