import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Halt, ItemResult, SegmentItem } from "../contract/batch.ts";
import { itemTokens } from "../contract/tokens.ts";
import type { Venue } from "../runtime/start-run.ts";
import { parseOrExplain } from "../support/parse.ts";
import { type BatchItem, checkedItems, Feed } from "./feed.ts";
import { type BatchOptions, optionsSchema } from "./options.ts";
import { findSegments, matchSource, type Resumed } from "./resume.ts";
import { SegmentHandle, segmentId } from "./segment-handle.ts";

/** The replies of this many items in flight must fit one history. */
const SLOTS_PER_SEGMENT = 64;
/** Reading a closed segment replays it, which takes memory. */
const CLOSED_AT_ONCE = 2;
const POLL_MS = { busy: 25, idle: 250 };
const FAILURES_IN_A_ROW = 100;

/** A batch in progress. Iterate it once; nothing runs before that. */
export class BatchRun<Value = unknown> implements AsyncIterable<ItemResult<Value>> {
  readonly id: string;
  /** Why the batch ended before its items did, if it did. */
  halt?: Halt;
  private readonly venue: Venue;
  private readonly options: BatchOptions & { concurrency: number };
  private readonly items: AsyncGenerator<SegmentItem>;
  private readonly feed: Feed;
  private segments: SegmentHandle[] = [];
  private readonly closing: Promise<void>[] = [];
  private started = 0;
  private draining = false;
  /** Charged to results that have been kept or given out. */
  private tokensSpent: number;
  private window?: number;
  private failuresInARow = 0;

  constructor(
    venue: Venue,
    task: string,
    source: Iterable<BatchItem> | AsyncIterable<BatchItem>,
    options: BatchOptions,
  ) {
    this.venue = venue;
    this.options = { ...options, ...parseOrExplain(optionsSchema, options, "batch") };
    this.id = options.id ?? `${task}-batch-${randomUUID()}`;
    this.tokensSpent = options.kept?.tokens ?? 0;
    this.items = without(checkedItems(task, source), options.kept?.items);
    this.feed = new Feed(this.items);
  }

  /** Admits no more items. Those in flight finish and are still given out. */
  drain(): void {
    this.draining = true;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<ItemResult<Value>> {
    const resumed = await findSegments(this.venue, this.id, this.options);
    this.segments = [...resumed.segments];
    this.started = resumed.count;
    this.feed.putBack(await matchSource(this.items, resumed, this.id));
    try {
      for (let pause = POLL_MS.busy; ;) {
        await this.steer();
        if (this.segments.length === 0 && (this.stopping || this.feed.exhausted)) break;
        const results = await this.collect();
        yield* results as ItemResult<Value>[];
        if (this.retire(resumed)) continue;
        pause = results.length > 0 ? POLL_MS.busy : Math.min(pause * 1.3, POLL_MS.idle);
        if (!this.segments.some(({ page }) => page.more) || results.length === 0)
          await sleep(pause);
      }
    } finally {
      const draining = this.segments.map((segment) => segment.allow({ phase: "drain" }));
      await Promise.allSettled([...draining, ...this.closing]);
    }
    if (this.feed.error) throw this.feed.error;
  }

  private get stopping(): boolean {
    return this.draining || this.halt !== undefined;
  }

  /** Hands free slots to the segments that have items waiting, then to new ones. */
  private async steer(): Promise<void> {
    const admitting = this.segments.filter(
      ({ page, grant }) => page.waiting > 0 && grant.phase === "open",
    );
    if (this.stopping) {
      await Promise.all(admitting.map((segment) => segment.allow({ phase: "drain" })));
      return;
    }

    // A token limit and a throttled pace are each kept by one segment.
    const { concurrency, maxTokens } = this.options;
    const most =
      maxTokens === undefined && this.window === undefined ? SLOTS_PER_SEGMENT : concurrency;
    const free = () =>
      this.segments.reduce((left, segment) => left - segment.slotsHeld, concurrency);
    for (const segment of admitting) {
      await segment.allow({
        slots: Math.max(Math.min(segment.grant.slots + free(), most), segment.grant.slots),
      });
    }
    const blocks = ({ page, grant }: SegmentHandle) =>
      maxTokens !== undefined ||
      (page.waiting > 0 && (this.window !== undefined || grant.phase === "drain"));
    while (free() > 0 && !this.segments.some(blocks)) {
      const items = await this.feed.take(Math.ceil(free() / most));
      if (items.length === 0) break;
      await this.startSegment(items, Math.min(free(), most));
    }
  }

  private async startSegment(items: SegmentItem[], slots: number): Promise<void> {
    const { client, taskQueue } = this.venue;
    const { limits, maxTokens, dispatch, keepReplies } = this.options;
    const request = {
      items,
      grant: { slots, phase: "open" as const },
      tokens: maxTokens === undefined ? undefined : Math.max(maxTokens - this.tokensSpent, 0),
      limits:
        maxTokens === undefined
          ? limits
          : { ...limits, maxTokens: Math.min(maxTokens, limits?.maxTokens ?? maxTokens) },
      dispatch,
      keepReplies,
      window: this.window,
    };
    this.segments.push(
      await SegmentHandle.start(client, segmentId(this.id, ++this.started), taskQueue, request),
    );
  }

  private async collect(): Promise<ItemResult[]> {
    const closed = this.segments.filter((segment) => segment.closed).slice(CLOSED_AT_ONCE);
    const polled = this.segments.filter((segment) => !closed.includes(segment));
    const pages = await Promise.all(
      polled.map(async (segment) => ({ segment, results: await segment.poll() })),
    );
    return pages.flatMap(({ segment, results }) => {
      const fresh = results.filter(({ item }) => !this.options.kept?.items.has(String(item)));
      for (const result of fresh) this.account(result);
      // What halted an earlier go may have been put right since.
      if (segment.grant.phase === "open") this.heed(segment);
      return fresh;
    });
  }

  private account(result: ItemResult): void {
    this.tokensSpent += itemTokens(result);
    const unreachable = result.status === "failed" && result.reason === "transport";
    this.failuresInARow = unreachable ? this.failuresInARow + 1 : 0;
    if (unreachable && this.failuresInARow === FAILURES_IN_A_ROW) {
      this.halt ??= {
        cause: "setup",
        message: `${FAILURES_IN_A_ROW} items in a row failed: ${result.message}`,
      };
    }
  }

  /** Takes up what a segment has learnt about the provider. */
  private heed(segment: SegmentHandle): void {
    const { halt, window, waiting } = segment.page;
    if (waiting > 0 || window !== undefined) this.window = window;
    this.halt ??= halt;
  }

  /** Takes back the items that a segment will never begin, and closes those that are finished. */
  private retire({ held, segments: inherited }: Resumed): boolean {
    for (const segment of this.segments) {
      const isOurs = ({ item }: SegmentItem) =>
        !inherited.includes(segment) || held.get(String(item))?.segment === segment;
      const unbegun = segment.handBack().filter(isOurs);
      if (unbegun.length > 0) this.feed.putBack(unbegun);
    }
    const finished = this.segments.filter((segment) => segment.finished);
    this.segments = this.segments.filter((segment) => !finished.includes(segment));
    // However a finished segment ends, its results have all been read.
    for (const segment of finished) this.closing.push(segment.close().catch(() => {}));
    return finished.length > 0;
  }
}

async function* without(
  items: AsyncGenerator<SegmentItem>,
  kept?: ReadonlySet<string>,
): AsyncGenerator<SegmentItem> {
  for await (const item of items) if (!kept?.has(String(item.item))) yield item;
}
