import { CancellationScope, condition, workflowInfo } from "@temporalio/workflow";
import type { PinResult } from "../../contract/activities.ts";
import type { Grant, Halt, SegmentItem, SegmentRequest } from "../../contract/batch.ts";
import type { Pinned, WorkerTraits } from "../../contract/pinned.ts";
import type { RunRequest } from "../../contract/request.ts";
import { escapeKey } from "../../loop/keys.ts";
import { tracer } from "../operation/observe.ts";
import { pin } from "../operation/temporal-ports.ts";
import { Alarm } from "./alarm.ts";
import { BudgetPool } from "./budget-pool.ts";
import { Format2Pace } from "./format-2.ts";
import { editedTask, haltFor, OUT_OF } from "./halts.ts";
import { capacityUnder, historyIsFull, inlineBytesUnder } from "./history-room.ts";
import { ItemRun } from "./item.ts";
import { Outbox } from "./outbox.ts";
import { Pace } from "./pace.ts";
import { Recorder, type SegmentState } from "./recorder.ts";
import { Bookings, Timetables } from "./timetable.ts";

/**
 * Admits a segment's items as slots, its budget and the provider's pace allow. An item that it ends
 * without a result for goes to a later segment.
 */
export class Segment {
  grant: Grant;
  readonly outbox: Outbox;
  traits: WorkerTraits = { heartbeatMs: 0, searchable: false };
  private readonly request: SegmentRequest;
  private readonly pace: Pace;
  private readonly timetables: Timetables;
  private readonly budget: BudgetPool;
  /** Both are absent in format 1. */
  private readonly recorder?: Recorder;
  private readonly alarm?: Alarm;
  private readonly running = new Set<ItemRun>();
  private readonly pins = new Map<string, PinResult>();
  private readonly definitions: Map<string, string>;
  private capacity?: number;
  private admitted = 0;
  private admitting = true;
  private halt?: Halt;

  constructor(request: SegmentRequest) {
    this.request = request;
    this.grant = request.grant;
    this.pace = request.format === 3 ? new Pace(request.window) : new Format2Pace(request.window);
    this.timetables = new Timetables(request.paced);
    this.budget = new BudgetPool(request);
    this.outbox = new Outbox(this.pace);
    this.definitions = new Map(Object.entries(request.definitions ?? {}));
    this.recorder = request.format && new Recorder(() => this.state());
    this.alarm = request.format && new Alarm();
  }

  async run(): Promise<void> {
    const { recorder } = this;
    const recording = recorder && CancellationScope.nonCancellable(() => recorder.run());
    if (recorder) await recorder.report();
    // Cancellation interrupts admission; the loops in flight end as `cancelled` by themselves.
    const scope = CancellationScope.current();
    await this.admitAll().catch((error: unknown) => {
      if (!scope.consideredCancelled) throw error;
    });
    if (scope.consideredCancelled)
      this.halt = { cause: "setup", message: "The batch's workflow was cancelled." };
    this.admitting = false;
    await (recording ??
      CancellationScope.nonCancellable(() => condition(() => this.running.size === 0)));
  }

  private state(): SegmentState {
    const { admitting, capacity, halt } = this;
    const definitions = Object.fromEntries(this.definitions);
    return {
      admitting,
      running: this.running.size,
      capacity,
      window: this.pace.window,
      paced: this.timetables.inUse || undefined,
      definitions,
      halt,
    };
  }

  private get slots(): number {
    return Math.min(this.grant.slots, this.capacity ?? Infinity);
  }

  private async admitAll(): Promise<void> {
    const { items, limits, dispatch, trace } = this.request;
    for (const { item, inputDigest: _inputDigest, ...own } of items) {
      const request = { ...own, dispatch, limits, trace };
      const pinned = this.pins.get(request.task) ?? (await this.lookUp(request));
      const ready = () => this.hasRoom(pinned) || this.mustStop();
      const timetables = this.timetables.forTask(pinned);
      const [first] = timetables;
      while (!this.mustStop()) {
        if (this.pace.paused) await this.pace.sitOut();
        else if (!ready()) await condition(ready);
        // A repair books its time ahead and a new item does not, so repairs go first.
        else if (first && first.freeAt > Date.now())
          await first.waitUntil(first.freeAt, () => this.mustStop());
        else break;
      }
      if (this.mustStop()) return;
      if (!this.recorder && pinned.kind === "pinned" && !this.budget.coversOneCall(pinned)) return;
      this.admit(item, request, pinned, new Bookings(timetables));
    }
  }

  /** One look-up serves every item of a task, except in format 1 under a token limit. */
  private async lookUp(request: RunRequest): Promise<PinResult> {
    const pinned = await pin(request);
    if (pinned.kind === "fault") return pinned;
    this.traits = pinned;
    if (pinned.promptTokens === undefined) this.pins.set(request.task, pinned);
    if (this.recorder && pinned.task) {
      this.capacity = Math.min(capacityUnder(pinned.limits), this.capacity ?? Infinity);
      const { definition } = pinned.task;
      if ((this.definitions.get(request.task) ?? definition) === definition)
        this.definitions.set(request.task, definition);
      else this.halt = editedTask(request.task);
    }
    return pinned;
  }

  private hasRoom(pinned: PinResult): boolean {
    const { size } = this.running;
    if (size >= Math.min(this.slots, this.pace.itemLimit)) return false;
    if (size === 0 || pinned.kind === "fault" || !this.budget.limited) return true;
    const likely = this.withLikelyPrompt(pinned);
    return likely.promptTokens !== undefined && this.budget.covers(likely);
  }

  /** An item's own prompt is made only under its deadline, so admission goes by the last one made. */
  private withLikelyPrompt(pinned: Pinned, run?: ItemRun): Pinned {
    return { promptTokens: run?.promptTokens ?? this.outbox.promptTokens, ...pinned };
  }

  private mustStop(): boolean {
    const full = this.admitted > 0 && (this.recorder?.full ?? historyIsFull());
    const cancelled = CancellationScope.current().consideredCancelled;
    const halted = (this.halt ?? this.pace.halt) !== undefined;
    return full || cancelled || halted || this.grant.phase !== "open";
  }

  private admit(
    item: SegmentItem["item"],
    request: RunRequest,
    pinned: PinResult,
    bookings: Bookings,
  ): void {
    const { outbox, pace, budget, recorder } = this;
    // Named after the item, not its place, so that a key can never come to stand for another item.
    const operation = `${workflowInfo().workflowId}/${escapeKey(String(item), /[^\w.:@-]/g)}`;
    const run = new ItemRun({
      item,
      operation,
      request,
      pinned,
      outbox,
      pace,
      bookings,
      budget,
      recorder,
      alarm: this.alarm,
      inlineBytes: () => inlineBytesUnder((pinned as Pinned).limits, this.slots),
      outlastsRefusals: this.request.format === 3,
      keepReply: this.request.keepReplies,
    });
    const first = this.admitted++ === 0;
    this.running.add(run);
    if (pinned.kind === "pinned") budget.hold(run, () => this.withLikelyPrompt(pinned, run));
    void run.finish().then((result) => {
      this.running.delete(run);
      budget.settle(run);
      const outOfBudget =
        result.starved && OUT_OF[budget.scarcest(this.withLikelyPrompt(pinned as Pinned, run))];
      const unpaid = result.usage.modelCalls === 0 && !result.rerunOf;
      if (recorder && outOfBudget && unpaid)
        return this.leaveUnrun(first ? outOfBudget : undefined);
      tracer.item?.(result);
      recorder?.add(result);
      this.halt ??= pace.halt ?? outOfBudget ?? haltFor(result);
    });
  }

  /**
   * An item's first call did not fit. The first item of a segment had the whole budget to itself. Any
   * other may fit once those in flight have settled, so it is left to be the first of the next.
   */
  private leaveUnrun(halt?: Halt): void {
    this.halt ??= halt;
    this.grant = { ...this.grant, phase: "close" };
  }
}
