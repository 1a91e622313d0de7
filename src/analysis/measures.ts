import type { Outcome } from "../contract/outcome.ts";
import { succeeded } from "../contract/status.ts";
import { attemptsOf } from "./attempts.ts";
import { type Rate, rate, ratio } from "./statistics.ts";

/** The first three are never merged: an action can succeed in a run that fails. */
export interface RepairMeasures {
  /** Evidence actions that completed, of those run. */
  actionSuccess: Rate;
  /** Valid revisions, of revisions that reached a verdict. */
  revisionSuccess: Rate;
  /** Accepted runs, of all runs. */
  runSuccess: Rate;
  /** v: valid first attempts, of those that reached a verdict. */
  firstValid: Rate;
  /** q for the first repair, the second, and so on. */
  rounds: Rate[];
  validationFailures: number;
  repairs: number;
  successfulRepairs: number;
  /** Attempts that a deadline, a fault or a limit ended before any verdict. */
  unjudged: number;
  /** Model calls after the first answer, less those that only met a transport fault. */
  meanCallsAfterFirst: number | null;
}

/** Adds up the repair measures of a cohort, one run at a time. */
export class RepairTally {
  private runs = 0;
  private accepted = 0;
  private actions = 0;
  private actionsCompleted = 0;
  private laterCalls = 0;
  private unjudged = 0;
  private readonly byAttempt: { valid: number; judged: number }[] = [];

  add(outcome: Outcome): void {
    this.runs += 1;
    if (succeeded(outcome)) this.accepted += 1;
    for (const { kind, result, attempt, dropped } of outcome.steps) {
      if (kind === "model" && attempt > 1 && result !== "fault") this.laterCalls += 1;
      if (kind !== "evidence") continue;
      this.actions += 1;
      if (result === "completed" && !dropped) this.actionsCompleted += 1;
    }
    attemptsOf(outcome.steps).forEach(({ valid }, index) => {
      const counts = (this.byAttempt[index] ??= { valid: 0, judged: 0 });
      if (valid === undefined) this.unjudged += 1;
      else counts.judged += 1;
      if (valid) counts.valid += 1;
    });
  }

  measures(): RepairMeasures {
    const [firstValid = rate(0, 0), ...rounds] = Array.from(this.byAttempt, (counts) =>
      rate(counts?.valid ?? 0, counts?.judged ?? 0),
    );
    const repairs = rounds.reduce((sum, { of }) => sum + of, 0);
    const successfulRepairs = rounds.reduce((sum, { count }) => sum + count, 0);
    return {
      actionSuccess: rate(this.actionsCompleted, this.actions),
      revisionSuccess: rate(successfulRepairs, repairs),
      runSuccess: rate(this.accepted, this.runs),
      firstValid,
      rounds,
      validationFailures: firstValid.of - firstValid.count + repairs - successfulRepairs,
      repairs,
      successfulRepairs,
      unjudged: this.unjudged,
      meanCallsAfterFirst: ratio(this.laterCalls, this.runs),
    };
  }
}

/** The same measures apart for each error that a run's first answer had. */
export class CategoryTally {
  private readonly tallies = new Map<string, RepairTally>();

  add(outcome: Outcome, category = attemptsOf(outcome.steps)[0]?.error): void {
    if (category === undefined) return;
    if (!this.tallies.has(category)) this.tallies.set(category, new RepairTally());
    this.tallies.get(category)!.add(outcome);
  }

  measures(): Record<string, RepairMeasures> {
    const entries = [...this.tallies].map(
      ([category, tally]) => [category, tally.measures()] as const,
    );
    return Object.fromEntries(
      entries.toSorted(([, a], [, b]) => b.runSuccess.of - a.runSuccess.of),
    );
  }
}
