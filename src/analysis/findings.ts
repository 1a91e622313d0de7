import type { Difference } from "./difference.ts";
import type { Report } from "./report.ts";

/** All that the `report` command has found out about its files. */
export interface Findings {
  cohorts: Report[];
  /** Of two scored files that are of the same items. */
  comparison?: Difference;
  gate?: Gate;
}

/** What a worst case must reach: that of the score, or that of the agreement with labels. */
export type Minimum = { minScore: number } | { minAccuracy: number };

export type Gate = Minimum & {
  /** The lowest of the files' worst cases. */
  worstCase: number;
  passed: boolean;
};

/** A sum of tenths may fall short of the number that it stands for by this much. */
const ROUNDING = 1e-9;

export function gateOf(cohorts: Report[], minimum: Minimum): Gate {
  const [figure, least] =
    "minScore" in minimum
      ? (["score", minimum.minScore] as const)
      : (["agreement", minimum.minAccuracy] as const);
  const worstCase = Math.min(...cohorts.map((cohort) => cohort[figure]!.worstCase ?? 0));
  return { ...minimum, worstCase, passed: worstCase >= least - ROUNDING };
}
