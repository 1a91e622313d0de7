// Spaces a model's requests evenly, within this process.
import { LRUCache } from "lru-cache";

const paces = new LRUCache<string, Pace>({ max: 1000 });

/** Every task that names the same account, model and rate shares one pace. */
export function paceOf(identity: string, requestsPerMinute: number): Pace {
  const key = `${requestsPerMinute} ${identity}`;
  if (!paces.has(key)) paces.set(key, new Pace(60_000 / requestsPerMinute));
  return paces.get(key)!;
}

export class Pace {
  readonly #intervalMs: number;
  readonly #waiting = new Set<() => void>();
  #nextAt = 0;
  #timer?: NodeJS.Timeout;

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
  }

  /** How long a request that came now would wait. */
  get waitMs(): number {
    return Math.max(this.#nextAt - performance.now(), 0) + this.#waiting.size * this.#intervalMs;
  }

  /** Resolves at this request's turn. On abort it resolves at once, and those behind move up. */
  turn(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return Promise.resolve();
    if (this.#waiting.size === 0) this.#nextAt = Math.max(this.#nextAt, performance.now());
    return new Promise((resolve) => {
      const leave = () => {
        this.#waiting.delete(leave);
        signal.removeEventListener("abort", leave);
        if (this.#waiting.size === 0) clearTimeout(this.#timer);
        resolve();
      };
      signal.addEventListener("abort", leave);
      if (this.#waiting.add(leave).size === 1) this.#admit();
    });
  }

  #admit(): void {
    const now = performance.now();
    // A timer's usual lateness is made up for. After a long pause there is no burst.
    this.#nextAt = Math.max(this.#nextAt, now - 5);
    for (const leave of this.#waiting) {
      if (this.#nextAt > now) {
        this.#timer = setTimeout(() => this.#admit(), Math.min(this.#nextAt - now, 60_000));
        return;
      }
      this.#nextAt += this.#intervalMs;
      leave();
    }
  }
}
