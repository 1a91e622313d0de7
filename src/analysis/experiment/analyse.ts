// The paired analysis: every arm repairs the same failed first attempts.
import type { Outcome } from "../../contract/outcome.ts";
import { succeeded } from "../../contract/status.ts";
import { type Attempt, attemptsOf } from "../attempts.ts";
import { CategoryTally, type RepairMeasures, RepairTally } from "../measures.ts";
import { type Rate, rate, ratio, type Spread, spreadOf } from "../statistics.ts";
import { compare, type Comparison, decide } from "./comparison.ts";

export interface Observed {
  outcome: Outcome;
  /** Whether its value is the expected one, where the item expects one. */
  correct?: boolean;
}

/** One item under one model. It has `arms` only if its first attempt earned a repair. */
export interface Trial {
  first: Observed;
  arms: Record<string, Observed>;
}

export interface Cost {
  ms: Spread | null;
  tokens: number | null;
}

export interface ArmResult {
  arm: string;
  /** Failed first attempts that ended valid. Runs that `failed` say nothing of the model, and are left out. */
  repaired: Rate;
  /** q for each repair round. */
  rounds: Rate[];
  /** Items valid in the end, first attempts included. */
  valid: Rate;
  /** What that share would be if every repair succeeded as often as the first. */
  predictedValid: number | null;
  /** Items that ended with the expected answer. */
  correct: Rate | null;
  perRepair: Cost;
  /** All the time and tokens spent, first attempts included, over the valid outputs. */
  perValidOutput: { ms: number | null; tokens: number | null };
  exhausted: number;
  failed: number;
  byCategory: Record<string, RepairMeasures>;
}

export interface ModelResult {
  model: string;
  items: number;
  /** v. */
  firstValid: Rate;
  firstCorrect: Rate | null;
  firstAttempt: Cost;
  /** First attempts that were forked into the arms, that stopped for good, and that `failed`. */
  forked: number;
  stopped: number;
  failed: number;
  arms: ArmResult[];
  comparisons: Comparison[];
}

export interface ExperimentReport {
  version: 1;
  task: string;
  seed: number;
  maxAttempts: number;
  models: ModelResult[];
}

const COMPARED = [
  ["auto", "feedback"],
  ["auto", "resample"],
  ["fields", "feedback"],
  ["hint", "resample"],
  ["feedback", "resample"],
  ["feedback", "bare"],
  ["bare", "resample"],
  ["patch", "feedback"],
  ["evidence-2", "evidence-1"],
  ["evidence-3", "evidence-1"],
] as const;

export function analyseExperiment(
  design: Pick<ExperimentReport, "task" | "seed" | "maxAttempts"> & { arms: string[] },
  trialsByModel: Record<string, Trial[]>,
): ExperimentReport {
  const { arms, ...about } = design;
  const models = Object.entries(trialsByModel).map(([model, trials]) =>
    analyseModel(model, trials, arms, design.maxAttempts),
  );
  decide(models.flatMap((model) => model.comparisons));
  return { version: 1, ...about, models };
}

const answered = (observed?: Observed): observed is Observed =>
  observed !== undefined && observed.outcome.status !== "failed";
const isValid = ({ outcome }: Observed) => succeeded(outcome);
const isForked = ({ arms }: Trial) => Object.keys(arms).length > 0;
const shareOf = (all: Observed[], test: (one: Observed) => unknown) =>
  rate(all.filter(test).length, all.length);
const paidAttempts = (all: Observed[]) =>
  all.flatMap(({ outcome }) => attemptsOf(outcome.steps).filter(({ draft }) => !draft));
const sumOf = (attempts: Attempt[], part: (one: Attempt) => number) =>
  attempts.reduce((sum, one) => sum + part(one), 0);
const tokensOf = ({ inputTokens, outputTokens }: Attempt) => inputTokens + outputTokens;

function costOf(attempts: Attempt[]): Cost {
  return {
    ms: spreadOf(attempts.map(({ ms }) => ms)),
    tokens: ratio(sumOf(attempts, tokensOf), attempts.length),
  };
}

function correctShare(all: Observed[]): Rate | null {
  const expecting = all.filter(({ correct }) => correct !== undefined);
  return expecting.length === 0 ? null : shareOf(expecting, ({ correct }) => correct);
}

function analyseModel(
  model: string,
  all: Trial[],
  arms: string[],
  maxAttempts: number,
): ModelResult {
  const trials = all.filter(({ first }) => answered(first));
  const firsts = trials.map(({ first }) => first);
  const firstValid = shareOf(firsts, isValid);
  const forked = trials.filter(isForked);
  return {
    model,
    items: all.length,
    firstValid,
    firstCorrect: correctShare(firsts),
    firstAttempt: costOf(paidAttempts(firsts)),
    forked: forked.length,
    stopped: trials.length - firstValid.count - forked.length,
    failed: all.length - trials.length,
    arms: arms.map((arm) => analyseArm(arm, trials, maxAttempts)),
    comparisons: COMPARED.filter((pair) => pair.every((arm) => arms.includes(arm))).map((pair) =>
      compare(pair, repairedIn(pair, forked), trials.length),
    ),
  };
}

function analyseArm(arm: string, trials: Trial[], maxAttempts: number): ArmResult {
  const forks = trials.flatMap(({ arms }) => arms[arm] ?? []);
  const repairs = forks.filter(answered);
  const counted = trials.filter((trial) => !isForked(trial) || answered(trial.arms[arm]));
  const ends = counted.map(({ first, arms }) => arms[arm] ?? first);
  const [tally, categories] = [new RepairTally(), new CategoryTally()];
  for (const { outcome } of repairs) {
    tally.add(outcome);
    categories.add(outcome);
  }
  const { rounds } = tally.measures();
  const valid = shareOf(ends, isValid);
  const repaired = shareOf(repairs, isValid);
  const independent = 1 - (1 - (rounds[0]?.rate ?? 0)) ** (maxAttempts - 1);
  const spent = paidAttempts([...counted.map(({ first }) => first), ...repairs]);
  return {
    arm,
    repaired,
    rounds,
    valid,
    predictedValid: ratio(valid.count - repaired.count + repaired.of * independent, valid.of),
    correct: correctShare(ends),
    perRepair: costOf(paidAttempts(repairs)),
    perValidOutput: {
      ms: ratio(
        sumOf(spent, ({ ms }) => ms),
        valid.count,
      ),
      tokens: ratio(sumOf(spent, tokensOf), valid.count),
    },
    exhausted: repaired.of - repaired.count,
    failed: forks.length - repairs.length,
    byCategory: categories.measures(),
  };
}

function repairedIn(
  [first, second]: readonly [string, string],
  forked: Trial[],
): [boolean, boolean][] {
  return forked.flatMap(({ arms: { [first]: a, [second]: b } }) =>
    answered(a) && answered(b) ? [[isValid(a), isValid(b)] as [boolean, boolean]] : [],
  );
}
