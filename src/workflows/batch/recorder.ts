import { condition, proxyLocalActivities, sleep, upsertMemo } from "@temporalio/workflow";
import type { Activities } from "../../contract/activities.ts";
import type { RecordedResult, SegmentReport } from "../../contract/batch.ts";
import { MAX_BYTES } from "../../contract/sizes.ts";
import { reasonOf } from "../../contract/status.ts";
import { takeBytes } from "../../support/json.ts";
import { LOCAL_ACTIVITY_TIMEOUT } from "../operation/temporal-ports.ts";
import { historyIsFull } from "./history-room.ts";

export type SegmentState = Omit<SegmentReport, "kind" | "results" | "full">;

/** A report holds up the calls that follow it. While results come faster than this, they wait for each other. */
const BUSY_MS = 250;

const { mendloopRecord } = proxyLocalActivities<Activities>({
  startToCloseTimeout: LOCAL_ACTIVITY_TIMEOUT,
});

/** Writes a segment's results into its history, which is the only place that they are read from. */
export class Recorder {
  /**
   * As of the last report. The size of a history is used only as a report recorded it, since a
   * workflow task that is run again is told a size that its replay need not see.
   */
  full = false;
  /** The worker that made the last report. */
  worker?: string;
  private readonly state: () => SegmentState;
  private readonly unrecorded: RecordedResult[] = [];
  private readonly reasons = new Set<string>();
  private waiting: (() => void)[] = [];

  constructor(state: () => SegmentState) {
    this.state = state;
  }

  add(result: RecordedResult): void {
    this.unrecorded.push(result);
    // `mendloop list` reads only the segments that have the reason it looks for.
    const reason = reasonOf(result);
    if (reason && !this.reasons.has(reason)) upsertMemo({ reasons: [...this.reasons.add(reason)] });
  }

  /** Resolves once a report that is made from now on has been recorded. */
  report(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  private isUrgent(told: string): boolean {
    return this.waiting.length > 0 || newsIn(this.state()) !== told;
  }

  /** The time is compared too, as an untuned server fires no timer in under a second. */
  private async gather(told: string): Promise<void> {
    const until = Date.now() + BUSY_MS;
    await condition(() => Date.now() >= until || this.isUrgent(told), BUSY_MS);
  }

  /** Ends once it has recorded that no item is left. */
  async run(): Promise<void> {
    for (let told = "", reportedAt = 0; ;) {
      await condition(() => this.unrecorded.length > 0 || this.isUrgent(told));
      const state = this.state();
      const results = this.unrecorded.splice(0, takeBytes(this.unrecorded, MAX_BYTES).length);
      const overflow = this.unrecorded.length;
      const running = state.running + overflow;
      const waiting = this.waiting.splice(0);
      told = newsIn(state);
      const report = { kind: "report" as const, ...state, running, results, full: historyIsFull() };
      ({ full: this.full, worker: this.worker } = await mendloopRecord(report));
      for (const resolve of waiting) resolve();
      if (!state.admitting && running === 0) return;
      if (overflow > 0) await sleep(1, { summary: "size limit" });
      else if (results.length > 1 || Date.now() - reportedAt < BUSY_MS) await this.gather(told);
      reportedAt = Date.now();
    }
  }
}

/** The part of a state that the driver must hear of even when no item has finished. */
function newsIn({ admitting, running, window, capacity, halt }: SegmentState): string {
  return JSON.stringify([admitting || running, window === undefined, capacity, halt]);
}
