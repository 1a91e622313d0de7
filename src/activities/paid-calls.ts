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

  /** `store` moves a result's large fields elsewhere, after which it takes little room here. */
  async once(
    { key, expiresAt }: ProposeCall,
    make: () => Promise<Result>,
    store: (result: Result) => Promise<Result>,
  ): Promise<Result> {
    // An id may be used again once its history is gone, but not with the same deadline.
    const name = `${expiresAt} ${key}`;
    const finish = async () => {
      let result = this.finished.get(name) ?? (await make());
      try {
        return (result = await store(result));
      } finally {
        if (result.kind !== "fault") this.finished.set(name, result);
      }
    };
    if (!this.inFlight.has(name))
      this.inFlight.set(
        name,
        finish().finally(() => this.inFlight.delete(name)),
      );
    return this.inFlight.get(name)!;
  }
}
