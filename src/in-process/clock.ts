import { EXPIRED } from "../contract/faults.ts";
import type { Clock } from "../loop/ports.ts";
import type { Host } from "../turn/serve.ts";

/** The time of one run in this process, with the signal that ends its calls. */
export abstract class RunClock implements Clock, Host {
  private wasCancelled = false;
  private readonly over = new AbortController();
  readonly signal: AbortSignal = this.over.signal;
  private readonly ended = new Promise<undefined>((resolve) => {
    this.signal.addEventListener("abort", () => resolve(undefined));
  });

  abstract now(): number;
  abstract random(): number;
  abstract sleep(ms: number): Promise<void>;
  /** Runs `body` on this clock, which expires at `deadlineAt`. */
  abstract run<T>(deadlineAt: number, body: () => Promise<T>): Promise<T>;

  until<T>(_deadlineAt: number, work: Promise<T>): Promise<T | undefined> {
    return Promise.race([work, this.ended]);
  }

  cancelled(): boolean {
    return this.wasCancelled;
  }

  cancel(): void {
    this.wasCancelled = true;
    this.expire();
  }

  protected expire(): void {
    this.over.abort(EXPIRED);
  }
}

/** It leaves no timer behind once its run has ended. */
export class RealClock extends RunClock {
  private readonly timers: NodeJS.Timeout[] = [];

  now(): number {
    return Date.now();
  }

  random(): number {
    return Math.random();
  }

  sleep(ms: number): Promise<void> {
    return new Promise((wake) => this.at(this.now() + ms, wake));
  }

  run<T>(deadlineAt: number, body: () => Promise<T>): Promise<T> {
    this.at(deadlineAt, () => this.expire());
    return body().finally(() => this.timers.forEach(clearTimeout));
  }

  /** Node's timers may fire a millisecond early by the wall clock. */
  private at(time: number, react: () => void): void {
    const look = () => (this.now() < time ? this.at(time, react) : react());
    this.timers.push(setTimeout(look, Math.max(time - this.now(), 0)));
  }
}
