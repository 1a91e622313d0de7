import { condition } from "@temporalio/workflow";
import type { Abandoned, ItemResult, SegmentItem } from "../../contract/batch.ts";
import type { Timed } from "../../contract/calls.ts";
import type { Outcome } from "../../contract/outcome.ts";
import type { RunRequest } from "../../contract/request.ts";
import { mayHaveDispatched, reasonOf, succeeded } from "../../contract/status.ts";
import { itemTokens, tokensCharged } from "../../contract/tokens.ts";
import { outcomeOfStop, outcomeUnbegun } from "../../loop/outcome.ts";
import type { Ports } from "../../loop/ports.ts";
import type { Run } from "../../loop/run.ts";
import { Stop } from "../../loop/stop.ts";
import { type Operation, runOperation } from "../operation/run-operation.ts";
import type { Outbox } from "./outbox.ts";
import type { Pace } from "./pace.ts";
import type { TokenPool } from "./token-pool.ts";

const MAX_RERUNS = 3;
/** Up to this much of a deadline can go on ordinary hand-overs between server and worker. */
const HANDOVER_MS = 1000;

interface ItemSetup {
  item: SegmentItem["item"];
  operation: string;
  request: RunRequest;
  pinned: Operation["pinned"];
  outbox: Outbox;
  pace: Pace;
  tokens: TokenPool;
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

  get tokensCharged(): number {
    return itemTokens({ steps: this.run?.steps ?? [], rerunOf: this.rerunOf });
  }

  async finish(): Promise<ItemResult> {
    const { pace } = this.setup;
    for (;;) {
      const { outcome, unattended } = await pace.inTurn(() => this.runOnce());
      if (!unattended || this.rerunOf.length === MAX_RERUNS) return this.resultOf(outcome);
      this.run = undefined;
      this.rerunOf.push({
        operation: outcome.operation,
        because: pace.window === undefined ? "worker_gone" : "rate_limited",
        usage: outcome.usage,
        tokensCharged: tokensCharged(outcome.steps),
      });
    }
  }

  /** What to report if the workflow was terminated under this item. */
  cutShort(): ItemResult {
    const { operation, request } = this.setup;
    const stop = new Stop("cancelled", "The batch's workflow was terminated.");
    return this.resultOf(
      this.run
        ? outcomeOfStop(this.run.progress(), stop)
        : outcomeUnbegun(operation, request, stop),
    );
  }

  private async runOnce(): Promise<{ outcome: Outcome; unattended: boolean }> {
    const { request, pinned, outbox, tokens } = this.setup;
    const operation = [this.setup.operation, this.rerunOf.length].filter(Boolean).join("~");
    const spentBefore = this.tokensCharged;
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
      sharedTokens: () => tokens.ceilingFor(this) - spentBefore,
    });
    const watch = (run: Run) => (this.run = run);
    const outcome = await runOperation({
      operation,
      request,
      pinned,
      startedAt: Date.now(),
      adapt,
      watch,
    });
    outbox.withdraw(operation);
    if (mayHaveDispatched(outcome)) return { outcome, unattended: false };
    if (reasonOf(outcome) !== "deadline") return { outcome, unattended: diedWithWorker(outcome) };

    // A live worker reports the call it cut off; for a dead one the server gives up.
    await condition(() => open === 0).catch(() => {});
    const allowed = this.run!.limits.deadline - (request.draftOrigin?.elapsedMs ?? 0);
    const missed = allowed > 0 && allowed - attendedMs > Math.min(HANDOVER_MS, allowed * 0.8);
    return { outcome, unattended: missed && outcome.steps.at(-1)?.kind !== "evidence" };
  }

  private resultOf(outcome: Outcome): ItemResult {
    const { item, keepReply } = this.setup;
    const { rerunOf, run } = this;
    return {
      item,
      ...outcome,
      rerunOf: rerunOf.length > 0 ? rerunOf : undefined,
      starved: run?.starved,
      reply: keepReply && !succeeded(outcome) ? run?.transcript.rejection?.reply : undefined,
    };
  }
}

/** A lost call leaves no time, or no allowance, for its retry. */
function diedWithWorker(outcome: Outcome): boolean {
  return (
    reasonOf(outcome) === "transport" && outcome.steps.at(-1)?.errors[0]?.code === "worker_lost"
  );
}
