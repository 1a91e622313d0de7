import { LRUCache } from "lru-cache";
import type { Proposal, ProposeCall, Timed } from "../contract/calls.ts";
import { MAX_BYTES } from "../contract/sizes.ts";
import { jsonBytes } from "../support/json.ts";

type Result = Timed<Proposal>;

/**
 * The model calls that this worker has in flight or has lately finished. The server takes a silent
 * worker for dead, and the loop then repeats its calls. One that comes back here is not paid for again.
 */
export class PaidCalls {
  private readonly inFlight = new Map<string, Promise<Result>>();
  private readonly finished = new LRUCache<string, Result>({
    max: 4000,
    maxSize: 64 * MAX_BYTES,
    sizeCalculation: jsonBytes,
  });

  async once({ key, expiresAt }: ProposeCall, make: () => Promise<Result>): Promise<Result> {
    // An id may be used again once its history is gone, but not with the same deadline.
    const name = `${expiresAt} ${key}`;
    const known = this.finished.get(name) ?? this.inFlight.get(name);
    if (known) return known;
    const making = make();
    this.inFlight.set(name, making);
    const result = await making.finally(() => this.inFlight.delete(name));
    if (result.kind !== "fault") this.finished.set(name, result);
    return result;
  }
}
