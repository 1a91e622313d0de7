import { CancellationScope, condition, sleep, workflowInfo } from "@temporalio/workflow";
import type {
  Grant,
  Halt,
  ItemResult,
  Page,
  PageRequest,
  SegmentItem,
  SegmentRequest,
} from "../../contract/batch.ts";
import type { WorkerTraits } from "../../contract/calls.ts";
import { traitsOf } from "../../contract/faults.ts";
import { takeBytes } from "../../contract/json.ts";
import type { RunRequest } from "../../contract/request.ts";
import { MAX_BYTES } from "../../contract/sizes.ts";
import { itemTokens } from "../../contract/tokens.ts";
import { ampleTokens, reserveTokens } from "../budget.ts";
import type { Operation } from "../operation.ts";
import { pin } from "../temporal-ports.ts";
import { ItemRun } from "./item.ts";
import { Outbox } from "./outbox.ts";
import { Pace } from "./pace.ts";

/** The server ends a history at 50 MB or 50,000 events. These leave room for the items in flight. */
const HISTORY_BYTES = 8 * MAX_BYTES;
const HISTORY_EVENTS = 8000;

/** Admits a segment's items as slots, tokens and the provider's pace allow, and keeps the results. */
export class Segment {
  grant: Grant;
  readonly outbox: Outbox;
  traits: WorkerTraits = { heartbeatMs: 0, searchable: false };
  private readonly request: SegmentRequest;
  private readonly pace: Pace;
  private readonly results: ItemResult[] = [];
  private readonly running = new Set<ItemRun>();
  private readonly pins = new Map<string, Operation["pinned"]>();
  private admitted = 0;
  private admitting = true;
  private tokensHeld = 0;
  private halt?: Halt;

  constructor(request: SegmentRequest) {
    this.request = request;
    this.grant = request.grant;
    this.pace = new Pace(request.window);
    this.outbox = new Outbox(this.pace);
  }

  async run(): Promise<void> {
    // Cancellation interrupts admission; the loops in flight end as `cancelled` by themselves.
    await this.admitAll().catch((error: unknown) => {
      if (!CancellationScope.current().consideredCancelled) throw error;
      this.halt = { cause: "setup", message: "The batch's workflow was cancelled." };
    });
    this.admitting = false;
    await CancellationScope.nonCancellable(() => condition(() => this.running.size === 0));
  }

  page({ from, terminated }: PageRequest): Page {
    const cutShort = terminated ? [...this.running].flatMap((item) => item.cutShort()) : [];
    const unread = [...this.results, ...cutShort].slice(from);
    const results = takeBytes(unread, MAX_BYTES);
    return {
      results,
      more: results.length < unread.length,
      admitted: this.admitted,
      running: terminated ? 0 : this.running.size,
      waiting: this.admitting && !terminated ? this.request.items.length - this.admitted : 0,
      tokensHeld: this.tokensHeld,
      window: this.pace.window,
      halt: this.halt,
    };
  }

  private async admitAll(): Promise<void> {
    for (const item of this.request.items) {
      const request = this.requestFor(item);
      const pinned = await this.pinFor(request);
      if (!(await this.awaitTurn(pinned))) return;
      const allowed = this.withinTokens(pinned);
      if (!allowed) {
        this.halt = { cause: "tokens", message: "The batch reached its token limit." };
        return;
      }
      this.admit(item, request, allowed);
    }
  }

  private requestFor({ item: _id, ...own }: SegmentItem): RunRequest {
    const { limits, dispatch } = this.request;
    return { ...own, dispatch, limits };
  }

  /** One look-up serves every item of a task, unless each needs its own token estimate. */
  private async pinFor(request: RunRequest): Promise<Operation["pinned"]> {
    const known = this.pins.get(request.task);
    if (known) return known;
    const pinned = await pin(request);
    if (pinned.kind === "pinned") this.traits = pinned;
    if (pinned.kind === "pinned" && pinned.promptTokens === undefined) {
      this.pins.set(request.task, pinned);
    }
    return pinned;
  }

  /** Waits until the next item may start. False if it never may. */
  private async awaitTurn(pinned: Operation["pinned"]): Promise<boolean> {
    const hasRoom = () =>
      this.running.size < Math.min(this.grant.slots, this.pace.limit) &&
      (this.running.size === 0 || this.tokensWanted(pinned) <= this.tokensLeft());
    for (;;) {
      if (this.mustStop()) return false;
      const pause = this.pace.pausedUntil - Date.now();
      if (pause > 0) await sleep(Math.min(pause, 1000), { summary: "rate limit" });
      else if (hasRoom()) return true;
      else await condition(() => this.mustStop() || hasRoom());
    }
  }

  private mustStop(): boolean {
    const { historySize, historyLength } = workflowInfo();
    const full =
      this.admitted > 0 && (historySize > HISTORY_BYTES || historyLength > HISTORY_EVENTS);
    const cancelled = CancellationScope.current().consideredCancelled;
    return full || cancelled || this.halt !== undefined || this.grant.phase !== "open";
  }

  private tokensLeft(): number {
    return (this.grant.tokens ?? Infinity) - this.tokensHeld;
  }

  private tokensWanted(pinned: Operation["pinned"]): number {
    if (pinned.kind === "fault" || this.grant.tokens === undefined) return 0;
    return Math.min(ampleTokens(pinned), pinned.limits.maxTokens ?? Infinity);
  }

  /** Gives the item its share of the batch's tokens, or nothing if its first call cannot fit. */
  private withinTokens(pinned: Operation["pinned"]): Operation["pinned"] | undefined {
    if (pinned.kind === "fault" || this.grant.tokens === undefined) return pinned;
    const wanted = this.tokensWanted(pinned);
    const maxTokens = Math.min(wanted, this.tokensLeft());
    const lastCrumbs = maxTokens < wanted || maxTokens >= this.grant.tokens;
    if (lastCrumbs && !reserveTokens(pinned, maxTokens)) return undefined;
    return { ...pinned, limits: { ...pinned.limits, maxTokens } };
  }

  private admit({ item }: SegmentItem, request: RunRequest, pinned: Operation["pinned"]): void {
    const reserved = this.tokensWanted(pinned);
    const { outbox, pace } = this;
    const operation = `${workflowInfo().workflowId}/${++this.admitted}`;
    const keepReply = this.request.keepReplies;
    const run = new ItemRun({ item, operation, request, pinned, outbox, pace, keepReply });
    this.running.add(run);
    this.tokensHeld += reserved;
    void run.finish().then((result) => {
      this.running.delete(run);
      this.tokensHeld += itemTokens(result) - reserved;
      this.results.push(result);
      this.halt ??= haltFor(result);
    });
  }
}

/** A wrong key, a spent quota or an unknown task would fail every other item in the same way. */
function haltFor(result: ItemResult): Halt | undefined {
  if (result.status !== "failed") return undefined;
  const unknownTask = result.limits === undefined;
  const badSetup = traitsOf(result.steps.at(-1)?.errors[0]?.code)?.cure === "setup";
  return unknownTask || badSetup ? { cause: "setup", message: result.message } : undefined;
}
