import { CancellationScope, condition, workflowInfo } from "@temporalio/workflow";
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
import type { RunRequest } from "../../contract/request.ts";
import { MAX_BYTES } from "../../contract/sizes.ts";
import { escapeKey } from "../../loop/keys.ts";
import { takeBytes } from "../../support/json.ts";
import type { Operation } from "../operation/run-operation.ts";
import { pin } from "../operation/temporal-ports.ts";
import { ItemRun } from "./item.ts";
import { Outbox } from "./outbox.ts";
import { Pace } from "./pace.ts";
import { TokenPool } from "./token-pool.ts";

/** The server ends a history at 50 MB or 50,000 events. These leave room for the items in flight. */
const HISTORY_BYTES = 8 * MAX_BYTES;
const HISTORY_EVENTS = 8000;

const OUT_OF_TOKENS: Halt = { cause: "tokens", message: "The batch reached its token limit." };

/** Admits a segment's items as slots, tokens and the provider's pace allow, and keeps the results. */
export class Segment {
  grant: Grant;
  readonly outbox: Outbox;
  traits: WorkerTraits = { heartbeatMs: 0, searchable: false };
  private readonly request: SegmentRequest;
  private readonly pace: Pace;
  private readonly tokens: TokenPool;
  private readonly results: ItemResult[] = [];
  private readonly running = new Set<ItemRun>();
  private readonly pins = new Map<string, Operation["pinned"]>();
  private admitted = 0;
  private admitting = true;
  private halt?: Halt;

  constructor(request: SegmentRequest) {
    this.request = request;
    this.grant = request.grant;
    this.pace = new Pace(request.window);
    this.tokens = new TokenPool(request.tokens);
    this.outbox = new Outbox(this.pace);
  }

  async run(): Promise<void> {
    // Cancellation interrupts admission; the loops in flight end as `cancelled` by themselves.
    const scope = CancellationScope.current();
    await this.admitAll().catch((error: unknown) => {
      if (!scope.consideredCancelled) throw error;
    });
    if (scope.consideredCancelled)
      this.halt = { cause: "setup", message: "The batch's workflow was cancelled." };
    this.admitting = false;
    await CancellationScope.nonCancellable(() => condition(() => this.running.size === 0));
  }

  page({ from, terminated }: PageRequest): Page {
    const cutShort = terminated ? Array.from(this.running, (item) => item.cutShort()) : [];
    const unread = [...this.results, ...cutShort].slice(from);
    const results = takeBytes(unread, MAX_BYTES);
    return {
      results,
      more: results.length < unread.length,
      admitted: this.admitted,
      running: terminated ? 0 : this.running.size,
      waiting: this.admitting && !terminated ? this.request.items.length - this.admitted : 0,
      window: this.pace.window,
      halt: this.halt,
    };
  }

  private async admitAll(): Promise<void> {
    const { items, limits, dispatch } = this.request;
    for (const { item, ...own } of items) {
      const request = { ...own, dispatch, limits };
      const pinned = this.pins.get(request.task) ?? (await this.lookUp(request));
      const ready = () => this.hasRoom(pinned) || this.mustStop();
      while (!this.mustStop() && (this.pace.paused || !ready())) {
        await (this.pace.paused ? this.pace.sitOut() : condition(ready));
      }
      if (this.mustStop()) return;
      if (pinned.kind === "pinned" && !this.tokens.coversOneCall(pinned)) {
        this.halt = OUT_OF_TOKENS;
        return;
      }
      this.admit(item, request, pinned);
    }
  }

  /** One look-up serves every item of a task, unless each needs its own token estimate. */
  private async lookUp(request: RunRequest): Promise<Operation["pinned"]> {
    const pinned = await pin(request);
    if (pinned.kind === "fault") return pinned;
    this.traits = pinned;
    if (pinned.promptTokens === undefined) this.pins.set(request.task, pinned);
    return pinned;
  }

  private hasRoom(pinned: Operation["pinned"]): boolean {
    const { size } = this.running;
    if (size >= Math.min(this.grant.slots, this.pace.limit)) return false;
    return size === 0 || pinned.kind === "fault" || this.tokens.covers(pinned);
  }

  private mustStop(): boolean {
    const { historySize, historyLength } = workflowInfo();
    const full =
      this.admitted > 0 && (historySize > HISTORY_BYTES || historyLength > HISTORY_EVENTS);
    const cancelled = CancellationScope.current().consideredCancelled;
    return full || cancelled || this.halt !== undefined || this.grant.phase !== "open";
  }

  private admit(item: SegmentItem["item"], request: RunRequest, pinned: Operation["pinned"]): void {
    const { outbox, pace, tokens } = this;
    // Named after the item, not its place, so that a key can never come to stand for another item.
    const operation = `${workflowInfo().workflowId}/${escapeKey(String(item), /[^\w.:@-]/g)}`;
    const run = new ItemRun({
      item,
      operation,
      request,
      pinned,
      outbox,
      pace,
      tokens,
      keepReply: this.request.keepReplies,
    });
    this.admitted += 1;
    this.running.add(run);
    if (pinned.kind === "pinned") tokens.hold(run, pinned);
    void run.finish().then((result) => {
      this.running.delete(run);
      tokens.settle(run);
      this.results.push(result);
      this.halt ??= haltFor(result);
    });
  }
}

/** A wrong key, a spent quota or an unknown task would fail every other item in the same way. */
function haltFor(result: ItemResult): Halt | undefined {
  if (result.starved) return OUT_OF_TOKENS;
  if (result.status !== "failed") return undefined;
  const unknownTask = result.limits === undefined;
  const badSetup = traitsOf(result.steps.at(-1)?.errors[0]?.code)?.cure === "setup";
  return unknownTask || badSetup ? { cause: "setup", message: result.message } : undefined;
}
