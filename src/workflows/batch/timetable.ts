// Keeps a whole segment to its models' `requestsPerMinute`, however many workers make its calls.
import { condition } from "@temporalio/workflow";
import type { PinResult } from "../../contract/activities.ts";

/** A worker spaces its calls too. At exactly its rate, a queue that once formed there would never empty. */
const HEADROOM = 1.02;
const MOST_CATCH_UP_MS = 1000;

/** Hands out the times at which one model may be called. */
export class Timetable {
  private readonly intervalMs: number;
  private nextAt: number;
  /**
   * How late the last timer fired. The calls that were due meanwhile go together, or else a server
   * that fires no timer in under a second would allow only 60 a minute.
   */
  private lateMs = 0;

  /** `follows` is set if an earlier segment has only just made its last call. */
  constructor(requestsPerMinute: number, follows: boolean) {
    this.intervalMs = (60_000 / requestsPerMinute) * HEADROOM;
    this.nextAt = Date.now() + (follows ? this.intervalMs : 0);
  }

  /** When the next call could go. */
  get freeAt(): number {
    return Math.max(this.nextAt, Date.now() - this.lateMs);
  }

  /** Takes the next time, and gives it. */
  book(): number {
    const at = this.freeAt;
    this.nextAt = at + this.intervalMs;
    return at;
  }

  /** Rejects on cancellation. */
  async waitUntil(time: number, unless = () => false): Promise<void> {
    if (time <= Date.now() || (await condition(unless, Math.ceil(time - Date.now())))) return;
    this.lateMs = Math.min(Math.max(Date.now() - time, 0), MOST_CATCH_UP_MS);
  }
}

/** Tasks that name the same model and rate share one timetable. */
export class Timetables {
  private readonly byModel = new Map<string, Timetable>();
  private readonly follows: boolean;

  constructor(follows = false) {
    this.follows = follows;
  }

  get inUse(): boolean {
    return this.byModel.size > 0;
  }

  /** One for each of a task's models, or `undefined` for a model that has no limit. */
  forTask(pinned: PinResult): (Timetable | undefined)[] {
    const models = pinned.kind === "pinned" ? pinned.task?.models : undefined;
    return (models ?? []).map(({ name, requestsPerMinute }) => {
      if (requestsPerMinute === undefined) return undefined;
      const key = `${requestsPerMinute} ${name}`;
      if (!this.byModel.has(key))
        this.byModel.set(key, new Timetable(requestsPerMinute, this.follows));
      return this.byModel.get(key);
    });
  }
}

/** One item's use of its models' timetables. */
export class Bookings {
  private readonly timetables: (Timetable | undefined)[];
  /** Whether the first call of its next run has had its turn already. */
  private prepaid = false;

  constructor(timetables: (Timetable | undefined)[]) {
    this.timetables = timetables;
  }

  /** Waits for the turn of a run's first call before the run, and so its deadline, begins. */
  beforeRun(): Promise<unknown> | undefined {
    this.prepaid = false;
    const turn = this.beforeCall(0, Infinity);
    this.prepaid = true;
    return turn;
  }

  /** Resolves to whether the call may go. It is `undefined` if there is no need to wait. */
  beforeCall(model: number, expiresAt: number): Promise<boolean> | undefined {
    const timetable = this.timetables[model];
    const prepaid = this.prepaid && model === 0;
    this.prepaid = false;
    if (!timetable || prepaid) return undefined;
    if (timetable.freeAt >= expiresAt) return Promise.resolve(false);
    return timetable.waitUntil(timetable.book()).then(
      () => true,
      () => false,
    );
  }
}
