import { condition } from "@temporalio/workflow";
import type { PinResult } from "../../contract/activities.ts";
import type { Abandoned, RecordedResult, SegmentItem } from "../../contract/batch.ts";
import type { PrepareCall, Proposal, ProposeCall } from "../../contract/calls.ts";
import { fault } from "../../contract/faults.ts";
import type { Outcome } from "../../contract/outcome.ts";
import type { RunRequest } from "../../contract/request.ts";
import { mayHaveDispatched, reasonOf, succeeded } from "../../contract/status.ts";
import { charged, itemSpend, minus, type Spend } from "../../contract/tokens.ts";
import { outcomeOfStop } from "../../loop/outcome.ts";
import type { Ports } from "../../loop/ports.ts";
import type { Run } from "../../loop/run.ts";
import { Stop } from "../../loop/stop.ts";
import { tracer } from "../operation/observe.ts";
import { runOperation } from "../operation/run-operation.ts";
import type { Alarm } from "./alarm.ts";
import type { BudgetPool } from "./budget-pool.ts";
import { missedItsTime } from "./format-1.ts";
import { Interference } from "./interference.ts";
import type { Outbox } from "./outbox.ts";
import type { Pace } from "./pace.ts";
import type { Recorder } from "./recorder.ts";
import type { Bookings } from "./timetable.ts";

const MAX_RERUNS = 3;
const NO_TURN = fault(
  "not_started",
  "Under requestsPerMinute the call had no turn before the deadline.",
);

interface ItemSetup {
  item: SegmentItem["item"];
  operation: string;
  request: RunRequest;
  pinned: PinResult;
  outbox: Outbox;
  pace: Pace;
  bookings: Bookings;
  budget: BudgetPool;
  /** Both are absent in a segment of format 1. */
  recorder?: Recorder;
  alarm?: Alarm;
  inlineBytes: () => number;
  /** Whether it runs again when 429s have used up its retries. */
  outlastsRefusals: boolean;
  keepReply?: boolean;
}

/** One item of a batch. If its time or its retries run out through no fault of the model, it is run again. */
export class ItemRun {
  private readonly setup: ItemSetup;
  private readonly rerunOf: Abandoned[] = [];
  private run?: Run;

  constructor(setup: ItemSetup) {
    this.setup = setup;
  }

  get charged(): Spend {
    return itemSpend({ steps: this.run?.steps ?? [], rerunOf: this.rerunOf });
  }

  get promptTokens(): number | undefined {
    return this.run?.prepared?.promptTokens;
  }

  async finish(): Promise<RecordedResult> {
    const { pace, bookings, recorder } = this.setup;
    for (let reruns = 0; ;) {
      const turn = bookings.beforeRun();
      if (turn) await turn;
      const since = Date.now();
      const { outcome, because } = await pace.inTurn(() => this.runOnce());
      if (!because || pace.halt) return this.resultOf(outcome);
      // The pace puts an end to a provider that serves nobody, so that is not counted against an item.
      if (!pace.servedNobodySince(since) && ++reruns > MAX_RERUNS) return this.resultOf(outcome);
      this.run = undefined;
      const { tokens, cost } = charged(outcome.steps);
      this.rerunOf.push({
        operation: outcome.operation,
        because: !recorder && pace.window !== undefined ? "rate_limited" : because,
        usage: outcome.usage,
        tokensCharged: tokens,
        costCharged: cost || undefined,
      });
    }
  }

  /** `because` is set if the outcome should not stand. */
  private async runOnce(): Promise<{ outcome: Outcome; because?: Abandoned["because"] }> {
    const { request, pinned, outbox, recorder, outlastsRefusals } = this.setup;
    const operation = [this.setup.operation, this.rerunOf.length].filter(Boolean).join("~");
    const seen = new Interference();
    const firstWorker = recorder?.worker;
    const goneIf = (gone: boolean) => (gone ? "worker_gone" : undefined);
    const outcome = await runOperation({
      operation,
      request,
      pinned,
      startedAt: Date.now(),
      adapt: (ports) => this.sharing(ports, seen),
      watch: (run) => this.watch(run),
    });
    outbox.withdraw(operation);
    if (mayHaveDispatched(outcome)) return { outcome };
    const lastFault = faultThatEnded(outcome);
    if (lastFault === "rate_limited" && outlastsRefusals) return { outcome, because: lastFault };
    if (reasonOf(outcome) !== "deadline")
      return { outcome, because: goneIf(lastFault === "worker_lost") };

    // A live worker reports the call it cut off; for a dead one the server gives up.
    await condition(() => seen.open === 0).catch(() => {});
    if (!recorder)
      return { outcome, because: goneIf(missedItsTime(outcome, request, seen.attendedMs)) };
    if (seen.cause || seen.ranOutOfTime) return { outcome, because: seen.cause };
    // No call was lost or cut off, so the time may have gone while no worker ran this workflow.
    await recorder.report();
    return { outcome, because: goneIf(recorder.worker !== firstWorker) };
  }

  /** Ports that share the segment's activities, budget and history. */
  private sharing(ports: Ports, seen: Interference): Ports {
    const { pinned, outbox, bookings, budget, alarm, inlineBytes } = this.setup;
    const spentBefore = this.charged;
    const post = <Result extends { kind: string }>(call: PrepareCall | ProposeCall) => {
      if (outbox.backedUp) seen.cause ??= "rate_limited";
      return seen.observe(outbox.post<Result>(call, hasFallback(pinned, call)));
    };
    const propose = (call: ProposeCall): Promise<Proposal> => {
      const turn = call.draft ? undefined : bookings.beforeCall(call.model ?? 0, call.expiresAt);
      return turn?.then((came) => (came ? post<Proposal>(call) : NO_TURN)) ?? post(call);
    };
    return {
      ...ports,
      clock: alarm
        ? { ...ports.clock, until: (deadlineAt, work) => alarm.until(deadlineAt, work) }
        : { ...ports.clock, sleep: (ms) => ((seen.attendedMs += ms), ports.clock.sleep(ms)) },
      prepare: post,
      propose,
      gather: (call, label) => seen.observe(ports.gather(call, label)),
      sharedBudget: () => minus(budget.ceilingFor(this), spentBefore),
      inlineBytes,
    };
  }

  private watch(run: Run): void {
    this.run = run;
    if (!tracer.item || run.steps.length === 0) return;
    const stop = new Stop("cancelled", "The batch's workflow was terminated.");
    tracer.item(this.resultOf(outcomeOfStop(run.progress(), stop)));
  }

  private resultOf(outcome: Outcome): RecordedResult {
    const { item, keepReply } = this.setup;
    const { rerunOf, run } = this;
    const kept = keepReply && !succeeded(outcome) ? run?.transcript.rejection : undefined;
    return {
      item,
      ...outcome,
      rerunOf: rerunOf.length > 0 ? rerunOf : undefined,
      starved: run?.starved,
      reply: kept?.reply,
      stored: succeeded(outcome) ? run?.answer?.stored : kept?.stored,
    };
  }
}

function hasFallback(pinned: PinResult, call: PrepareCall | ProposeCall): true | undefined {
  if (pinned.kind === "fault" || "kind" in call) return undefined;
  const later = pinned.task?.models?.slice((call.model ?? 0) + 1) ?? [];
  return later.some(({ role }) => role === "fallback") || undefined;
}

/** The code of the fault that left no time, or no allowance, for its retry. */
function faultThatEnded(outcome: Outcome): string | undefined {
  return reasonOf(outcome) === "transport" ? outcome.steps.at(-1)?.errors[0]?.code : undefined;
}
