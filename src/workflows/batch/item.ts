import { condition } from "@temporalio/workflow";
import type { Abandoned, ItemResult, SegmentItem } from "../../contract/batch.ts";
import type { Timed } from "../../contract/calls.ts";
import type { Outcome } from "../../contract/outcome.ts";
import type { RunRequest } from "../../contract/request.ts";
import { mayHaveDispatched, reasonOf, succeeded } from "../../contract/status.ts";
import { tokensCharged } from "../../contract/tokens.ts";
import { type Operation, runOperation } from "../operation.ts";
import { outcomeOfStop } from "../outcome.ts";
import type { Ports } from "../ports.ts";
import type { Run } from "../run.ts";
import { Stop } from "../stop.ts";
import type { Outbox } from "./outbox.ts";
import type { Pace } from "./pace.ts";

const MAX_RERUNS = 3;
/** Up to this much of a deadline can go on ordinary hand-overs between server and worker. */
const HANDOVER_MS = 1000;

export interface ItemSetup {
  item: SegmentItem["item"];
  operation: string;
  request: RunRequest;
  pinned: Operation["pinned"];
  outbox: Outbox;
  pace: Pace;
  keepReply?: boolean;
}

/** One item of a batch. If its time runs out through no fault of the model, it is run again. */
export class ItemRun {
  private readonly setup: ItemSetup;
  private readonly rerunOf: Abandoned[] = [];
  private run?: Run;

  constructor(setup: ItemSetup) {
    this.setup = setup;
  }

  async finish(): Promise<ItemResult> {
    for (;;) {
      const { outcome, unattended } = await this.runOnce();
      if (!unattended || this.rerunOf.length === MAX_RERUNS) return this.resultOf(outcome);
      this.rerunOf.push({
        operation: outcome.operation,
        because: this.setup.pace.pausedUntil > this.startOfRun() ? "rate_limited" : "worker_gone",
        usage: outcome.usage,
        tokensCharged: tokensCharged(outcome.steps),
      });
    }
  }

  /** What to report if the workflow was terminated under this item. */
  cutShort(): ItemResult[] {
    const stop = new Stop("cancelled", "The batch's workflow was terminated.");
    return this.run ? [this.resultOf(outcomeOfStop(this.run.progress(), stop))] : [];
  }

  private async runOnce(): Promise<{ outcome: Outcome; unattended: boolean }> {
    const { request, outbox } = this.setup;
    const operation = [this.setup.operation, this.rerunOf.length].filter(Boolean).join("~");
    // Time that a worker vouches for, or that the loop chose to wait.
    let attendedMs = 0;
    let open = 0;
    const attend = async <T>(work: Promise<Timed<T>>) => {
      open += 1;
      const result = await work;
      open -= 1;
      attendedMs += result.workedMs ?? 0;
      return result;
    };
    const adapt = (ports: Ports): Ports => ({
      ...ports,
      clock: { ...ports.clock, sleep: (ms) => ((attendedMs += ms), ports.clock.sleep(ms)) },
      propose: (call) => attend(outbox.propose(call)),
      gather: (call, label) => attend(ports.gather(call, label)),
    });
    const outcome = await runOperation({
      operation,
      request,
      pinned: this.lessSpent(),
      startedAt: Date.now(),
      adapt,
      watch: (run) => (this.run = run),
    });
    outbox.withdraw(operation);
    if (mayHaveDispatched(outcome)) return { outcome, unattended: false };
    if (reasonOf(outcome) !== "deadline") return { outcome, unattended: diedWithWorker(outcome) };

    // A live worker reports the call it cut off; for a dead one the server gives up.
    await condition(() => open === 0).catch(() => {});
    const allowed = this.run!.limits.deadline - (request.draftOrigin?.elapsedMs ?? 0);
    const missing = allowed - attendedMs;
    const cutInTool = outcome.steps.at(-1)?.kind === "evidence";
    return {
      outcome,
      unattended: !cutInTool && allowed > 0 && missing > Math.min(HANDOVER_MS, allowed * 0.8),
    };
  }

  /** The item's token limit covers all its operations together. */
  private lessSpent(): Operation["pinned"] {
    const { pinned } = this.setup;
    if (pinned.kind === "fault" || pinned.limits.maxTokens === undefined) return pinned;
    const spent = this.rerunOf.reduce((sum, earlier) => sum + earlier.tokensCharged, 0);
    const maxTokens = Math.max(pinned.limits.maxTokens - spent, 0);
    return { ...pinned, limits: { ...pinned.limits, maxTokens } };
  }

  private startOfRun(): number {
    return this.run!.deadlineAt - this.run!.limits.deadline;
  }

  private resultOf(outcome: Outcome): ItemResult {
    const { item, keepReply } = this.setup;
    const reply =
      keepReply && !succeeded(outcome) ? this.run?.transcript.rejection?.reply : undefined;
    return { item, ...outcome, ...(this.rerunOf.length > 0 && { rerunOf: this.rerunOf }), reply };
  }
}

/** A lost call leaves no time, or no allowance, for its retry. */
function diedWithWorker(outcome: Outcome): boolean {
  return (
    reasonOf(outcome) === "transport" && outcome.steps.at(-1)?.errors[0]?.code === "worker_lost"
  );
}
