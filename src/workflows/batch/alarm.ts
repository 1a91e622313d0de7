import { CancellationScope, condition, sleep } from "@temporalio/workflow";

/**
 * Wakes a segment at its items' deadlines. Few items reach theirs, so one timer for the earliest
 * spares the history two events for each item.
 */
export class Alarm {
  private readonly waiting = new Set<{ deadlineAt: number }>();
  /** When the timers that are running will fire. */
  private readonly timers = new Set<number>();

  /** The clock's `until`. Cancellation ends the wait too. */
  async until<T>(deadlineAt: number, work: Promise<T>): Promise<T | undefined> {
    const wait: { deadlineAt: number; result?: T; done?: true } = { deadlineAt };
    this.waiting.add(wait);
    this.ringBy(deadlineAt);
    void work.then((result) => Object.assign(wait, { result, done: true }));
    try {
      await condition(() => wait.done || Date.now() >= deadlineAt);
    } catch {
      // The loop learns of it from the clock.
    }
    this.waiting.delete(wait);
    return wait.result;
  }

  private ringBy(time: number): void {
    if (time <= Date.now() || [...this.timers].some((fires) => fires <= time)) return;
    this.timers.add(time);
    void CancellationScope.nonCancellable(async () => {
      await sleep(time - Date.now(), { summary: "deadline" });
      this.timers.delete(time);
      const later = Array.from(this.waiting, ({ deadlineAt }) => deadlineAt).filter(
        (at) => at > Date.now(),
      );
      if (later.length > 0) this.ringBy(Math.min(...later));
    });
  }
}
