import pLimit from "p-limit";

const AT_ONCE = 16;
/** For a run that makes no call, and whose result nobody asks for. */
const LONGEST_TURN_MS = 5000;

/**
 * Lets a burst of runs reach a client's own worker a few at a time. Started all at once, they time
 * out each other's workflow tasks, whose retries then swamp a small server. A run that waits here
 * has not started, so it loses none of its deadline.
 */
export class Admission {
  private readonly limit = pLimit(AT_ONCE);
  private readonly turns = new Map<string, () => void>();

  get waiting(): number {
    return this.limit.pendingCount;
  }

  /** Resolves when the run may start. Its turn lasts until `leave`. */
  enter(id: string): Promise<void> {
    return new Promise((admit) => {
      void this.limit(async () => {
        admit();
        // Only one of two callers with the same id starts anything.
        if (this.turns.has(id)) return;
        const timer = setTimeout(() => this.leave(id), LONGEST_TURN_MS).unref();
        await new Promise<void>((end) => this.turns.set(id, end));
        clearTimeout(timer);
      });
    });
  }

  /** The run has made its first call, or has ended, or did not start. */
  leave(id: string): void {
    this.turns.get(id)?.();
    this.turns.delete(id);
  }
}
