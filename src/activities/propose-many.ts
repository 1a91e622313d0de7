import { setTimeout as sleep } from "node:timers/promises";
import type { KeyedResult, PrepareCall, ProposeCall } from "../contract/calls.ts";
import { fault } from "../contract/faults.ts";
import { PROPOSALS_SIGNAL } from "../contract/names.ts";
import { MAX_BYTES } from "../contract/sizes.ts";
import { messageOf } from "../support/errors.ts";
import { takeBytes } from "../support/json.ts";
import { throughOutages } from "../temporal/errors.ts";
import { Context } from "../temporal/sdk.ts";

/** A finished call waits a hundredth of its own time for others to share its trip, and again while they come in bursts. */
const LINGER_MS = { least: 4, most: 20 };
const BURST = 4;

/** Only the server can make a call throw, and the calls beside it are not to blame. */
const lost = (error: unknown) => fault("worker_lost", messageOf(error));

/** Runs calls side by side. Early results are signalled to the workflow, and the last are returned. */
export async function proposeMany(
  calls: (PrepareCall | ProposeCall)[],
  perform: (call: PrepareCall | ProposeCall) => Promise<KeyedResult["proposal"]>,
): Promise<KeyedResult[]> {
  const context = Context.current();
  const { activityId, workflowExecution } = context.info;
  const ready: KeyedResult[] = [];
  const running = new Set<Promise<unknown>>();
  for (const call of calls) {
    const done: Promise<unknown> = perform(call)
      .catch(lost)
      .then((proposal) => {
        ready.push({ key: call.key, activityId, proposal });
        running.delete(done);
      });
    running.add(done);
  }
  const all = Promise.all(running);

  for (;;) {
    if (ready.length === 0) await Promise.race(running);
    const giveUpAt = Date.now() + LINGER_MS.most;
    const linger = Math.max((ready[0]!.proposal.workedMs ?? 0) / 100, LINGER_MS.least);
    for (
      let had = -BURST;
      ready.length >= had + BURST && running.size > 0 && Date.now() < giveUpAt;
    ) {
      had = ready.length;
      await Promise.race([all, sleep(Math.min(linger, giveUpAt - Date.now()))]);
    }
    const results = ready.splice(0, takeBytes(ready, MAX_BYTES).length);
    if (running.size === 0 && ready.length === 0) return results;
    const workflow = context.client.workflow.getHandle(
      workflowExecution!.workflowId,
      workflowExecution!.runId,
    );
    await throughOutages(() => workflow.signal(PROPOSALS_SIGNAL, results));
  }
}
