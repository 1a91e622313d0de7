import { randomUUID } from "node:crypto";
import type { Halt, ItemResult, SegmentItem } from "../contract/batch.ts";
import { itemSpend, NOTHING_SPENT, plus, type Spend } from "../contract/tokens.ts";
import type { Destination } from "../runtime/destination.ts";
import { digestOf } from "../support/digest.ts";
import { ClientClosedError } from "../support/errors.ts";
import { parseOrExplain } from "../support/parse.ts";
import { ratesOf } from "../task/task.ts";
import { storeLargeInput } from "../temporal/stored-input.ts";
import { callerTrace } from "../tracing/context.ts";
import { allowanceOf, isCapped } from "./allowance.ts";
import { EarlierSegments } from "./earlier.ts";
import { type BatchItem, checkedItems, Feed } from "./feed.ts";
import { type BatchOptions, type Kept, optionsSchema } from "./options.ts";
import { Readers } from "./readers.ts";
import { numberOf, SegmentHandle, segmentId } from "./segment-handle.ts";

/** The more items that share a history at once, the less of each it has room for. */
const SLOTS_PER_SEGMENT = 64;
const FAILURES_IN_A_ROW = 100;

/** A batch in progress. Iterate it once; nothing runs before that. */
export class BatchRun<Value = unknown> implements AsyncIterable<ItemResult<Value>> {
  readonly id: string;
  /** Why the batch ended before its items did, if it did. */
  halt?: Halt;
  private readonly destination: Destination;
  private readonly options: BatchOptions & { concurrency: number };
  private readonly items: AsyncGenerator<SegmentItem>;
  private readonly feed: Feed;
  private readonly readers = new Readers();
  private readonly trace = callerTrace();
  private segments: SegmentHandle[] = [];
  private begun = 0;
  private draining = false;
  /** Charged to results that have been kept or given out. */
  private spent: Spend;
  private definitions: Kept["definitions"];
  private window?: number;
  private paced?: true;
  /** It stays unlimited until a segment has looked its task up. */
  private capacity = Infinity;
  private failuresInARow = 0;

  constructor(
    destination: Destination,
    task: string,
    source: Iterable<BatchItem> | AsyncIterable<BatchItem>,
    options: BatchOptions,
  ) {
    this.destination = destination;
    this.options = { ...options, ...parseOrExplain(optionsSchema, options, "batch") };
    this.id = options.id ?? `${task}-batch-${randomUUID()}`;
    this.spent = options.kept?.spent ?? NOTHING_SPENT;
    this.definitions = options.kept?.definitions ?? {};
    this.items = checkedItems(task, source, options.kept?.items);
    this.feed = new Feed(
      this.items,
      (item) => this.withInputStored(item),
      this.options.concurrency,
    );
  }

  /** Admits no more items. Those in flight finish and are still given out. */
  drain(): void {
    this.draining = true;
  }

  /** What earlier goes at this id left on the server. Iterating the batch begins with it. */
  earlier(): Promise<EarlierSegments> {
    return EarlierSegments.find(this.destination, this.id, this.options);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<ItemResult<Value>> {
    try {
      for (const results of [this.resume(), this.run()]) {
        for await (const result of results) {
          this.spent = plus(this.spent, itemSpend(result));
          yield result as ItemResult<Value>;
        }
      }
    } catch (error) {
      if (!this.destination.closed.aborted) throw error;
      throw new ClientClosedError(
        `The client is closed. A new one goes on with this batch if it is given the id "${this.id}".`,
      );
    } finally {
      this.readers.stop();
      this.feed.stop();
      await Promise.allSettled(this.segments.map((segment) => segment.allow({ phase: "close" })));
    }
    if (this.feed.error) throw this.feed.error;
  }

  private async *resume(): AsyncGenerator<ItemResult> {
    const earlier = await this.earlier();
    if (this.options.dispatch) earlier.requireAll();
    this.begun = earlier.last;
    const passed: SegmentItem[] = [];
    await earlier.match(this.items, async (item) => passed.push(await this.withInputStored(item)));
    yield* earlier.latestResults();
    this.feed.putBack([...earlier.unanswered.values(), ...passed]);
  }

  private async *run(): AsyncGenerator<ItemResult> {
    for (;;) {
      this.destination.closed.throwIfAborted();
      await this.steer();
      if (this.segments.length === 0 && (this.stopping || this.feed.exhausted)) return;
      for await (const result of this.readers.next(this.segments)) {
        this.countFailure(result);
        yield result;
      }
      for (const segment of this.segments) this.learnFrom(segment);
      const done = this.segments.filter((segment) => this.readers.doneWith(segment));
      this.segments = this.segments.filter((segment) => !done.includes(segment));
      for (const { unanswered } of done) this.feed.putBack([...unanswered.values()]);
      if (done.length > 0) this.tellProgress();
    }
  }

  private async withInputStored(item: SegmentItem): Promise<SegmentItem> {
    const sent = await storeLargeInput(this.destination.client, item, this.id);
    return sent.storedInput ? { ...sent, inputDigest: digestOf(item.input) } : item;
  }

  private get stopping(): boolean {
    return this.draining || this.halt !== undefined;
  }

  /** Hands free slots to the segments that have items waiting, then to new ones. */
  private async steer(): Promise<void> {
    const admitting = this.segments.filter(
      ({ state, grant }) => state.admitting && grant.phase === "open",
    );
    if (this.stopping) {
      await Promise.all(admitting.map((segment) => segment.allow({ phase: "close" })));
      return;
    }

    // A budget, a limit on requests and a throttled pace are each kept by one segment.
    const { concurrency } = this.options;
    const oneAtATime = isCapped(this.options) || this.paced;
    const throttled = this.window !== undefined;
    const most = Math.min(oneAtATime || throttled ? concurrency : SLOTS_PER_SEGMENT, this.capacity);
    const free = () =>
      this.segments.reduce((left, segment) => left - segment.slotsHeld, concurrency);
    for (const segment of admitting) {
      await segment.allow({
        slots: Math.max(Math.min(segment.grant.slots + free(), most), segment.grant.slots),
      });
    }
    const blocks = ({ state }: SegmentHandle) =>
      oneAtATime || this.capacity === Infinity || (throttled && state.admitting);
    while (free() > 0 && !this.segments.some(blocks)) {
      const items = await this.feed.take(Math.ceil(free() / most));
      if (items.length === 0) break;
      await this.startSegment(items, Math.min(free(), most));
    }
  }

  private async startSegment(items: SegmentItem[], slots: number): Promise<void> {
    const { client, taskQueue, own } = this.destination;
    const { maxCost, dispatch, keepReplies } = this.options;
    for (const task of maxCost === undefined ? [] : (own?.tasks ?? []))
      if (items.some((item) => item.task === task.name)) await ratesOf(task);
    const segment = await SegmentHandle.start(client, segmentId(this.id, ++this.begun), taskQueue, {
      format: 3,
      items,
      grant: { slots, phase: "open" },
      ...allowanceOf(this.options, this.spent),
      dispatch,
      keepReplies,
      window: this.window,
      paced: this.paced,
      definitions: this.definitions,
      trace: await this.trace,
    });
    this.segments.push(segment);
    this.tellProgress();
  }

  private tellProgress(): void {
    const { begun, definitions } = this;
    const read = this.segments[0] ? numberOf(this.segments[0].id) - 1 : begun;
    this.options.onProgress?.({ segments: { begun, read }, definitions });
  }

  private countFailure(result: ItemResult): void {
    const unreachable = result.status === "failed" && result.reason === "transport";
    this.failuresInARow = unreachable ? this.failuresInARow + 1 : 0;
    if (unreachable && this.failuresInARow === FAILURES_IN_A_ROW) {
      this.halt ??= {
        cause: "setup",
        message: `${FAILURES_IN_A_ROW} items in a row failed: ${result.message}`,
      };
    }
  }

  /** Takes up what a segment has found out about the provider and the workers' tasks. */
  private learnFrom({
    state: { halt, window, paced, admitting, capacity, definitions },
  }: SegmentHandle): void {
    this.halt ??= halt;
    this.paced ??= paced;
    if (capacity === undefined) return;
    if (admitting || window !== undefined) this.window = window;
    this.capacity = Math.min(this.capacity, capacity);
    // A client that serves its own tasks tells them apart by their whole definition instead.
    if (
      this.destination.own ||
      Object.keys(definitions!).every((name) => Object.hasOwn(this.definitions, name))
    )
      return;
    this.definitions = { ...definitions, ...this.definitions };
    this.tellProgress();
  }
}
