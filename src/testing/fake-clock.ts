import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { durationSchema } from "../contract/limits.ts";
import { RunClock } from "../in-process/clock.ts";
import { parseOrExplain } from "../support/parse.ts";

const current = new AsyncLocalStorage<FakeClock>();

/** The time of one run. It moves only when the run, or a model or check inside it, says it waits. */
export class FakeClock extends RunClock {
  private time = 0;
  private deadlineAt = Infinity;

  now(): number {
    return this.time;
  }

  random(): number {
    return 0.5;
  }

  run<T>(deadlineAt: number, body: () => Promise<T>): Promise<T> {
    this.deadlineAt = deadlineAt;
    return current.run(this, body);
  }

  /** A wait that ends exactly at the deadline does return, so that tests can probe the edge. */
  async sleep(ms: number): Promise<void> {
    await Promise.resolve();
    if (this.signal.aborted) return new Promise(() => {});
    const wakeAt = this.time + ms;
    this.time = Math.min(wakeAt, this.deadlineAt);
    if (wakeAt <= this.deadlineAt) return;
    this.expire();
    return new Promise(() => {});
  }
}

/**
 * Lets time pass inside a model, check or scheduler: at once under a test client, and in real time
 * anywhere else. `Infinity` never returns.
 */
export async function elapse(duration: number | string): Promise<void> {
  const ms = duration === Infinity ? duration : parseOrExplain(durationSchema, duration, "elapse");
  const clock = current.getStore();
  await (clock ? clock.sleep(ms) : ms === Infinity ? new Promise(() => {}) : sleep(ms));
}
