import { setTimeout as sleep } from "node:timers/promises";
import type { ItemId, SegmentItem } from "../contract/batch.ts";
import { parseRequest, type RunRequest } from "../contract/request.ts";
import { MAX_BYTES } from "../contract/sizes.ts";
import { UsageError } from "../support/errors.ts";
import { jsonBytes, takeBytes } from "../support/json.ts";
import { quote } from "../support/text.ts";

export interface BatchItem<Input = unknown> extends Pick<
  RunRequest,
  "draft" | "draftErrors" | "draftOrigin"
> {
  /** Default: its number, from 1. */
  id?: ItemId;
  input?: Input;
  /** Default: the batch's task. */
  task?: string;
}

/** Moves an item's input to the server if it is large. */
type Store = (item: SegmentItem) => Promise<SegmentItem>;

const ITEMS_PER_SEGMENT = 1000;
/** Stored inputs take no memory here, but a batch that halts should not have uploaded them all. */
const STORED_AHEAD_BYTES = 64 * MAX_BYTES;
const STORES_AT_ONCE = 4;
/** How long a slow source, or the storing of inputs, may keep free slots waiting for a fuller segment. */
const PATIENCE_MS = { source: 100, storing: 1000 };

/** Checks items as they stream in, and hands them out a segment at a time. */
export class Feed {
  /** What the source threw. The items before it still run. */
  error?: unknown;
  private buffer: SegmentItem[] = [];
  private bytes = 0;
  private storedBytes = 0;
  private ended = false;
  private filling?: Promise<void>;
  private readonly items: AsyncIterator<SegmentItem>;
  private readonly store: Store;
  private readonly concurrency: number;

  constructor(items: AsyncIterator<SegmentItem>, store: Store, concurrency: number) {
    this.items = items;
    this.store = store;
    this.concurrency = concurrency;
  }

  /** Reads and stores nothing more. */
  stop(): void {
    this.ended = true;
  }

  get exhausted(): boolean {
    return this.ended && !this.filling && this.buffer.length === 0;
  }

  putBack(items: SegmentItem[]): void {
    if (items.length === 0) return;
    this.buffer = [...items, ...this.buffer];
    this.bytes += jsonBytes(items);
    this.storedBytes += storedBytesOf(items);
  }

  /** The items for one of `shares` segments that are about to start together. */
  async take(shares: number): Promise<SegmentItem[]> {
    const patience = PATIENCE_MS[this.storedBytes > 0 ? "storing" : "source"];
    if (this.storedBytes === 0 || this.buffer.length < this.concurrency) {
      await Promise.race([
        this.readAhead(shares),
        sleep(patience, undefined, { ref: this.buffer.length === 0 }),
      ]);
    }
    const count = Math.min(ITEMS_PER_SEGMENT, Math.ceil(this.buffer.length / shares));
    const taken = this.buffer.splice(0, takeBytes(this.buffer.slice(0, count), MAX_BYTES).length);
    this.bytes = this.buffer.length === 0 ? 0 : this.bytes - jsonBytes(taken);
    this.storedBytes -= storedBytesOf(taken);
    void this.readAhead(1);
    return taken;
  }

  private add(item: SegmentItem): void {
    this.buffer.push(item);
    this.bytes += jsonBytes(item) + 1;
    this.storedBytes += storedBytesOf([item]);
  }

  private async readAhead(segments: number): Promise<void> {
    if (this.ended) return this.filling;
    return (this.filling ??= this.fill(segments).finally(() => (this.filling = undefined)));
  }

  private async fill(segments: number): Promise<void> {
    // Each resolves once its item is in the buffer, which is after the one before it.
    const adding: Promise<void>[] = [];
    try {
      while (
        !this.ended &&
        this.buffer.length < segments * ITEMS_PER_SEGMENT &&
        this.bytes < segments * MAX_BYTES &&
        (this.storedBytes < STORED_AHEAD_BYTES || this.buffer.length < this.concurrency)
      ) {
        const next = await this.items.next();
        if (next.done) return this.stop();
        const stored = Promise.all([this.store(next.value), adding.at(-1)]);
        adding.push(stored.then(([item]) => this.add(item)).catch((error) => this.fail(error)));
        if (adding.length === STORES_AT_ONCE) await adding.shift();
      }
    } catch (error) {
      this.fail(error);
    } finally {
      await Promise.all(adding);
    }
  }

  private fail(error: unknown): void {
    this.error ??= error;
    this.stop();
  }
}

const storedBytesOf = (items: SegmentItem[]) =>
  items.reduce((bytes, { storedInput }) => bytes + (storedInput?.bytes ?? 0), 0);

/** Gives each item its id and task, and refuses a repeated id or an oversized input. */
export async function* checkedItems(
  task: string,
  source: Iterable<BatchItem> | AsyncIterable<BatchItem>,
  skipped?: ReadonlySet<string>,
): AsyncGenerator<SegmentItem> {
  const seen = new Set<string>();
  for await (const { id = seen.size + 1, ...rest } of source) {
    if (seen.size === seen.add(String(id)).size)
      throw new UsageError(`the item id ${quote(id)} is used twice`);
    if (skipped?.has(String(id))) continue;
    const request = { ...rest, task: rest.task ?? task };
    parseRequest(request, `item ${quote(id)}`);
    yield { item: id, ...request };
  }
}
