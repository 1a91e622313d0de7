import { Refusal } from "./errors.ts";

/** Bounds the requests in flight, and lets a gateway that is stopping wait for them. */
export class Admission {
  private readonly inFlight = new Set<Promise<unknown>>();
  private readonly most: number;
  private closed = false;

  constructor(most: number) {
    this.most = most;
  }

  /** A refusal here comes before any model call, so it has a status that clients retry. */
  async admit<T>(work: () => Promise<T>): Promise<T> {
    if (this.closed) {
      const message = "The gateway is stopping.";
      throw new Refusal(503, { type: "server_error", code: "stopping", message });
    }
    if (this.inFlight.size >= this.most) {
      const message = `The gateway already has ${this.most} in flight, which is its --max-in-flight.`;
      throw new Refusal(429, { type: "rate_limit_error", code: "too_many_in_flight", message });
    }
    const working = work();
    this.inFlight.add(working);
    return working.finally(() => this.inFlight.delete(working));
  }

  /** Admits no more, and resolves once those in flight have ended. */
  async close(): Promise<void> {
    this.closed = true;
    await Promise.allSettled(this.inFlight);
  }
}
