import { setTimeout as sleep } from "node:timers/promises";
import type { ItemResult, RecordedResult } from "../contract/batch.ts";
import type { SegmentHandle } from "./segment-handle.ts";

/** The driver looks round this often even when no segment has news. */
const IDLE_MS = 100;
const CHECK_EVERY_MS = 2000;

/** Reads several segments at once, so that a quiet one holds up no other. */
export class Readers {
  private readonly reading = new Map<SegmentHandle, Promise<void>>();
  private readonly arrived = new Map<SegmentHandle, Promise<RecordedResult[]>>();
  private readonly over = new AbortController();
  private checkedAt = Date.now();

  /** Waits a moment for news, and gives out the results in it. */
  async *next(segments: SegmentHandle[]): AsyncGenerator<ItemResult> {
    for (const segment of segments) if (!this.busyWith(segment)) this.read(segment);
    if (this.arrived.size === 0) await Promise.race([...this.reading.values(), sleep(IDLE_MS)]);
    for (const [segment, results] of this.arrived) {
      this.arrived.delete(segment);
      for (const recorded of await results) {
        const result = await segment.claim(recorded);
        if (result) yield result;
      }
    }
    if (Date.now() < this.checkedAt + CHECK_EVERY_MS) return;
    await Promise.all(segments.map((segment) => segment.requireProgress()));
    this.checkedAt = Date.now();
  }

  /** Whether a segment has ended and has nothing more to give. */
  doneWith(segment: SegmentHandle): boolean {
    return segment.finished && !this.busyWith(segment);
  }

  stop(): void {
    this.over.abort();
  }

  private busyWith(segment: SegmentHandle): boolean {
    return this.reading.has(segment) || this.arrived.has(segment);
  }

  private read(segment: SegmentHandle): void {
    const results = segment.read(this.over.signal);
    const arrive = () => {
      this.reading.delete(segment);
      this.arrived.set(segment, results);
    };
    this.reading.set(segment, results.then(arrive, arrive));
  }
}
