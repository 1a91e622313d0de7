import type { Feature } from "../contract/messages.ts";
import type { PinnedModel } from "../contract/pinned.ts";

export interface Choice extends PinnedModel {
  /** Its place among the task's models. */
  index: number;
  /** The features that it has refused in this run. */
  without?: Feature[];
  givenUp?: boolean;
}

/** Which of a task's models answers a run's next call. One that is given up stays so for the run. */
export class ModelChoice {
  private readonly choices: Choice[];

  /** A history of format 1 names no models. */
  constructor(models: PinnedModel[] = []) {
    this.choices = models.map((model, index) => ({ ...model, index }));
  }

  /** The model for this attempt, and then those that could take over from it. */
  inLineFor(attempt: number): Choice[] {
    const repairs = attempt > 1 && this.choices.some(({ role }) => role === "repairModel");
    const offDuty = repairs ? "model" : "repairModel";
    return this.choices.filter(({ role, givenUp }) => role !== offDuty && !givenUp);
  }
}
