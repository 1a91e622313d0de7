import type { Difference } from "./difference.ts";
import type { Report } from "./report.ts";

/** All that the `report` command has found out about its files. */
export interface Findings {
  cohorts: Report[];
  /** Of two scored files that are of the same items. */
  comparison?: Difference;
  gate?: Gate;
}

export interface Gate {
  minScore: number;
  /** The lowest of the files' worst cases. */
  worstCase: number;
  passed: boolean;
}

/** A sum of tenths may fall short of the number that it stands for by this much. */
const ROUNDING = 1e-9;

export function gateOf(cohorts: Report[], minScore: number): Gate {
  const worstCase = Math.min(...cohorts.map(({ score }) => score!.worstCase!));
  return { minScore, worstCase, passed: worstCase >= minScore - ROUNDING };
}
