import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type {
  Grant,
  ItemResult,
  RecordedResult,
  SegmentItem,
  SegmentReport,
  SegmentRequest,
} from "../contract/batch.ts";
import { BATCH_WORKFLOW, GRANT_SIGNAL } from "../contract/names.ts";
import type { Success } from "../contract/outcome.ts";
import { mayHaveDispatched } from "../contract/status.ts";
import { outcomeOfStop } from "../loop/outcome.ts";
import { Stop } from "../loop/stop.ts";
import { wholeResult } from "../runtime/history/item-results.ts";
import { replayFaithfully } from "../runtime/history/replay.ts";
import { unserved } from "../runtime/queues.ts";
import { digestOf } from "../support/digest.ts";
import { NoWorkerError, UsageError } from "../support/errors.ts";
import { canonical } from "../support/json.ts";
import { isAlreadyStarted, isNotFound, isOutage, throughOutages } from "../temporal/errors.ts";
import { HistoryTail } from "../temporal/history-tail.ts";
import { PayloadGone } from "../temporal/payload-store.ts";
import { fetchRecorded, localResults } from "../temporal/records.ts";

const CALL_MS = 5000;
/** How long a segment may wait for a worker: before any has served it, and after. */
const UNSERVED_MS = { first: 15_000, later: 600_000 };
const STUCK_AFTER_TRIES = 6;
/** Reading a history no more often than this lets each read bring several results. */
const READ_EVERY_MS = 20;

export const segmentId = (batch: string, number: number) => `${batch}.${number}`;

export const numberOf = (id: string) => Number(id.slice(id.lastIndexOf(".") + 1));

/** The driver's side of one `repairBatch` workflow. It rides out restarts of workers and server. */
export class SegmentHandle {
  grant: Grant;
  /** As of the last report that was read. */
  state: Omit<SegmentReport, "kind" | "results" | "full"> = { admitting: true, running: 0 };
  /** The items that it has given no result for, by their id as text. */
  readonly unanswered: Map<string, SegmentItem>;
  private readonly client: Client;
  readonly id: string;
  private readonly taskQueue: string;
  private readonly tail: HistoryTail;
  private awaitsFirstReport: boolean;
  private served = false;
  private failing = false;
  private unservedSince?: number;

  constructor(
    client: Client,
    id: string,
    taskQueue: string,
    { items, grant, format }: SegmentRequest,
  ) {
    this.awaitsFirstReport = format !== undefined;
    this.client = client;
    this.id = id;
    this.taskQueue = taskQueue;
    this.grant = grant;
    this.tail = new HistoryTail(client, id);
    this.unanswered = new Map(items.map((item) => [String(item.item), item]));
  }

  static async start(
    client: Client,
    workflowId: string,
    taskQueue: string,
    request: SegmentRequest,
  ): Promise<SegmentHandle> {
    let tries = 0;
    const start = () => {
      tries += 1;
      // With these, a listing can pass over a segment without reading its history.
      const memo = { reasons: [], tasks: [...new Set(request.items.map(({ task }) => task))] };
      const options = { args: [request], workflowId, taskQueue, memo };
      return client.workflow.start(BATCH_WORKFLOW, {
        ...options,
        workflowIdReusePolicy: "REJECT_DUPLICATE",
      });
    };
    await throughOutages(start).catch((error: unknown) => {
      if (!isAlreadyStarted(error)) throw error;
      if (tries === 1)
        throw new UsageError(`${workflowId} already exists: is this batch running elsewhere?`);
    });
    return new SegmentHandle(client, workflowId, taskQueue, request);
  }

  /** Whether its workflow has ended, and every result has been read. */
  get finished(): boolean {
    return this.tail.ended;
  }

  /** Slots that it may be using. */
  get slotsHeld(): number {
    const { admitting, running, capacity = Infinity } = this.state;
    return admitting ? Math.max(Math.min(this.grant.slots, capacity), running) : running;
  }

  /** Waits for more of the history, and gives the results in it. `claim` makes them whole. */
  async read(signal: AbortSignal): Promise<RecordedResult[]> {
    const [recorded] = await Promise.all([this.tail.next(signal), sleep(READ_EVERY_MS)]);
    for (const {
      workflowTaskCompletedEventAttributes: done,
      workflowTaskFailedEventAttributes: failed,
    } of recorded.events) {
      if (done) [this.served, this.unservedSince] = [true, undefined];
      this.failing = Boolean(failed) || (this.failing && !done);
    }
    const reports = await localResults(recorded, "mendloopRecord");
    this.awaitsFirstReport &&= reports.length === 0;
    if (
      this.awaitsFirstReport &&
      recorded.events.some((event) => event.activityTaskScheduledEventAttributes)
    ) {
      throw new Error(
        `The workers on the task queue "${this.taskQueue}" run mendloop 0.1.0, which records no results; upgrade them first.`,
      );
    }
    const { results: _results, ...state } = reports.at(-1) ?? { ...this.state, results: [] };
    this.state = state;
    const results = reports.flatMap((report) => report.results);
    if (!this.tail.ended || (!state.admitting && state.running === 0)) return results;

    // It was terminated, or is of format 1. Only a replay can tell what its other items came to.
    const { items } = await replayFaithfully(
      await throughOutages(() => fetchRecorded(this.client, this.id)),
    );
    return [...results, ...items.values()];
  }

  /** Each item's result is given out once, however often it is read. */
  async claim(recorded: RecordedResult): Promise<ItemResult | undefined> {
    const key = String(recorded.item);
    const item = this.unanswered.get(key);
    if (!item) return undefined;
    const result = await wholeResult(this.client, recorded).catch((error: unknown) =>
      withoutValue(recorded, error),
    );
    if (result) this.unanswered.delete(key);
    return result && { ...result, inputDigest: item.inputDigest ?? digestOf(item.input) };
  }

  /** A grant that could not be sent is simply not made, and the driver offers it again. */
  async allow(changes: Partial<Grant>): Promise<void> {
    const grant = { ...this.grant, ...changes };
    if (canonical(grant) === canonical(this.grant)) return;
    const signal = () => this.client.workflow.getHandle(this.id).signal(GRANT_SIGNAL, grant);
    if (await this.tolerantly(() => signal().then(() => true))) this.grant = grant;
  }

  /** Throws if waiting for it any longer would be of no use. */
  async requireProgress(): Promise<void> {
    const described = await this.tolerantly(() =>
      this.client.workflow.getHandle(this.id).describe(),
    );
    const { attempt = 0, scheduledTime, startedTime } = described?.raw.pendingWorkflowTask ?? {};
    if (this.failing && attempt! > STUCK_AFTER_TRIES)
      throw new Error(`${this.id} keeps failing on its workers; its page in Temporal UI says why.`);
    // It counts from this driver's own first look, which may come days after a worker last left.
    const pending = scheduledTime && !startedTime;
    this.unservedSince = pending ? (this.unservedSince ?? Date.now()) : undefined;
    if (
      Date.now() - (this.unservedSince ?? Infinity) >
      UNSERVED_MS[this.served ? "later" : "first"]
    )
      throw new NoWorkerError(
        `${unserved(this.id, this.taskQueue)} The batch will then go on when it is run again.`,
      );
  }

  private async tolerantly<T>(call: () => Promise<T>): Promise<T | undefined> {
    try {
      return await this.client.withDeadline(Date.now() + CALL_MS, call);
    } catch (error) {
      // A signal finds no workflow if it has just closed.
      if (isOutage(error) || isNotFound(error)) return undefined;
      throw error;
    }
  }
}

/** A large value may pass retention before its segment does. Its item runs again, unless it sent a job. */
function withoutValue(recorded: RecordedResult, error: unknown): ItemResult | undefined {
  if (!(error instanceof PayloadGone)) throw error;
  if (!mayHaveDispatched(recorded)) return undefined;
  const {
    item,
    status: _status,
    value: _value,
    stored: _stored,
    ...progress
  } = recorded as RecordedResult & Success;
  return { item, ...outcomeOfStop(progress, new Stop("task_error", error.message)) };
}
