import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { EXPIRED } from "../contract/faults.ts";
import { durationSchema } from "../contract/limits.ts";
import type { Clock } from "../loop/ports.ts";
import { parseOrExplain } from "../support/parse.ts";
import type { Host } from "../turn/serve.ts";

const current = new AsyncLocalStorage<FakeClock>();

/** The time of one run. It moves only when the run, or a model or check inside it, says it waits. */
export class FakeClock implements Clock, Host {
  private time = 0;
  private deadlineAt = Infinity;
  private wasCancelled = false;
  private readonly over = new AbortController();
  readonly signal: AbortSignal = this.over.signal;
  private readonly ended = new Promise<undefined>((resolve) => {
    this.signal.addEventListener("abort", () => resolve(undefined));
  });

  now(): number {
    return this.time;
  }

  random(): number {
    return 0.5;
  }

  cancelled(): boolean {
    return this.wasCancelled;
  }

  /** Runs `body` on this clock. */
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
    this.over.abort(EXPIRED);
    return new Promise(() => {});
  }

  until<T>(_deadlineAt: number, work: Promise<T>): Promise<T | undefined> {
    return Promise.race([work, this.ended]);
  }

  cancel(): void {
    this.wasCancelled = true;
    this.over.abort(EXPIRED);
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
