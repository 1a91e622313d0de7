import type { ItemId, ItemResult } from "../contract/batch.ts";
import type { Failed, Issue, Step } from "../contract/outcome.ts";
import { succeeded } from "../contract/status.ts";
import { Counter } from "./counter.ts";

const STOPS_KEPT = 200;
const TOP_ERRORS = 10;

export interface Endings {
  byStatus: Record<string, number>;
  byReason: Record<string, number>;
  /** How many of the valid values each model gave. Results that name no model are left out. */
  byModel: Record<string, number>;
  /** Items that were run again because their worker was gone, or the provider was throttling. */
  rerun: number;
  /** How many items were valid at attempt 1, 2 and so on. */
  attemptsToValid: number[];
  topErrors: { code: string; path: string; count: number }[];
  /** The first items that ended without a value. */
  stopped: StoppedItem[];
}

export interface StoppedItem extends Pick<Failed, "operation" | "nextAction" | "lastReply"> {
  item: ItemId;
  reason: string;
  lastError: Issue | null;
  message?: string;
}

/** The model that was called last, and so the one that gave a valid value. */
export const lastModelOf = ({ steps }: ItemResult) =>
  steps.findLast(({ kind }) => kind === "model")?.model;

const wasRejected = ({ dropped, result }: Step) =>
  !dropped && (result === "invalid" || result === "forbidden");

/** Counts how the items of a cohort ended, one result at a time. */
export class EndingTally {
  private readonly statuses = new Counter();
  private readonly reasons = new Counter();
  private readonly models = new Counter();
  private readonly errors = new Counter();
  private readonly attemptsToValid: number[] = [];
  private readonly stopped: StoppedItem[] = [];
  private rerun = 0;

  add(result: ItemResult): void {
    const { attemptsToValid, stopped } = this;
    this.statuses.add(result.status);
    if (result.rerunOf) this.rerun += 1;
    for (const { code, path } of result.steps.filter(wasRejected).flatMap(({ errors }) => errors))
      this.errors.add(JSON.stringify([code, path.replaceAll(/\/\d+(?=\/|$)/g, "/*")]));
    if (succeeded(result)) {
      attemptsToValid[result.attempts - 1] = (attemptsToValid[result.attempts - 1] ?? 0) + 1;
      const model = lastModelOf(result);
      if (model !== undefined) this.models.add(model);
      return;
    }
    this.reasons.add(result.reason);
    const { item, operation, reason, lastError, nextAction, lastReply } = result;
    const message = result.status === "failed" ? result.message : undefined;
    if (stopped.length < STOPS_KEPT)
      stopped.push({ item, operation, reason, lastError, nextAction, lastReply, message });
  }

  endings(): Endings {
    return {
      byStatus: this.statuses.toObject(),
      byReason: this.reasons.toObject(),
      byModel: this.models.toObject(),
      rerun: this.rerun,
      attemptsToValid: Array.from(this.attemptsToValid, (count) => count ?? 0),
      topErrors: this.errors
        .ranked()
        .slice(0, TOP_ERRORS)
        .map(([key, count]) => {
          const [code, path] = JSON.parse(key) as [string, string];
          return { code, path, count };
        }),
      stopped: this.stopped,
    };
  }
}
