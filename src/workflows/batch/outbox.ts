import { CancellationScope, condition, scheduleActivity, sleep } from "@temporalio/workflow";
import type { KeyedResult, PrepareCall, ProposeCall } from "../../contract/calls.ts";
import { fault } from "../../contract/faults.ts";
import type { WorkerTraits } from "../../contract/pinned.ts";
import { MAX_BYTES } from "../../contract/sizes.ts";
import { takeBytes } from "../../support/json.ts";
import { plural } from "../../support/text.ts";
import { activityOptions, faultOf } from "../operation/temporal-ports.ts";
import type { Pace } from "./pace.ts";

/** Small enough that a burst of calls spreads over several workers. */
const CALLS_PER_ACTIVITY = 32;

interface Pending {
  call: PrepareCall | ProposeCall;
  resolve: (result: KeyedResult["proposal"]) => void;
  /** If another model can take the call over, a 429 is no reason to slow the batch down. */
  hasFallback?: true;
  /** Set once it is sent. */
  activityId?: string;
}

/**
 * Carries the calls of many loops. Calls that are ready together share one activity, which
 * signals early results back so that a slow call holds up no other. Each loop has counted its call
 * before it gets here and no activity is retried, so sharing changes no rule.
 */
export class Outbox {
  /** The size of the newest prompt, which is the best guess at the next. */
  promptTokens?: number;
  private queue: Pending[] = [];
  private readonly inFlight = new Map<string, Pending>();
  private activities = 0;
  private readonly pace: Pace;

  constructor(pace: Pace) {
    this.pace = pace;
  }

  /** Whether the provider's pace would make another call wait. */
  get backedUp(): boolean {
    return this.pace.paused || this.inFlight.size + this.queue.length >= this.pace.limit;
  }

  post<Result>(call: Pending["call"], hasFallback?: true): Promise<Result> {
    return new Promise((resolve) =>
      this.queue.push({ call, hasFallback, resolve: resolve as Pending["resolve"] }),
    );
  }

  /** Takes back the unsent calls of a loop that has ended. */
  withdraw(operation: string): void {
    const mine = this.queue.filter(({ call }) => call.operation === operation);
    this.queue = this.queue.filter((pending) => !mine.includes(pending));
    for (const { resolve } of mine) resolve(fault("not_started", "The call was never sent."));
  }

  deliver(results: KeyedResult[]): void {
    const settled = results.flatMap(({ key, activityId, proposal }) => {
      const pending = this.inFlight.get(key);
      if (pending?.activityId !== activityId) return [];
      this.inFlight.delete(key);
      pending.resolve(proposal);
      if (proposal.kind === "fault" && pending.hasFallback) return [];
      if (proposal.kind !== "prepared") return [proposal];
      this.promptTokens = proposal.promptTokens;
      return [];
    });
    for (const proposal of settled) this.pace.observe(proposal, this.inFlight.size);
  }

  /** Sends calls as the pace allows, until the workflow is cancelled. */
  async pump(traits: () => WorkerTraits): Promise<void> {
    const room = () => this.pace.limit - this.inFlight.size;
    while (!CancellationScope.current().consideredCancelled) {
      await condition(() => this.queue.length > 0 && room() > 0);
      if (this.pace.paused) {
        await this.pace.sitOut();
        continue;
      }
      const ready = this.queue.splice(0, room());
      const taken = takeBytes(ready, MAX_BYTES);
      this.queue.unshift(...ready.slice(taken.length));
      const overflowed = taken.length < ready.length;
      const size = traits().hasPrivateQueue ? Infinity : CALLS_PER_ACTIVITY;
      while (taken.length > 0) this.send(taken.splice(0, size), traits());
      // All that one workflow task schedules travels in one message, of at most 4 MB.
      if (overflowed) await sleep(1, { summary: "size limit" });
    }
  }

  private send(group: Pending[], traits: WorkerTraits): void {
    const activityId = `calls-${++this.activities}`;
    const calls = group.map(({ call }) => call);
    for (const pending of group) this.inFlight.set(pending.call.key, { ...pending, activityId });
    void scheduleActivity<KeyedResult[]>("mendloopProposeMany", [calls], {
      ...activityOptions(traits, Math.max(...calls.map(({ expiresAt }) => expiresAt))),
      activityId,
      summary: plural(calls.length, "call"),
      // Eager dispatch saves a trip, but keeps every call on the worker that runs this workflow.
      allowEagerDispatch: traits.hasPrivateQueue === true,
    })
      .catch((error: unknown) =>
        calls.map(({ key }) => ({ key, activityId, proposal: faultOf(error) })),
      )
      .then((results) => this.deliver(results));
  }
}
