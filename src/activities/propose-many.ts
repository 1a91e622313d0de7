import { setTimeout as sleep } from "node:timers/promises";
import type { KeyedProposal, Proposal, ProposeCall, Timed } from "../contract/calls.ts";
import { PROPOSALS_SIGNAL } from "../contract/names.ts";
import { MAX_BYTES } from "../contract/sizes.ts";
import { takeBytes } from "../support/json.ts";
import { Context } from "../temporal/sdk.ts";

/** How long a finished call waits for others to share its trip: a hundredth of its own time, within these. */
const LINGER_MS = { least: 4, most: 20 };

/** Runs calls side by side. Early results are signalled to the workflow, and the last are returned. */
export async function proposeMany(
  calls: ProposeCall[],
  propose: (call: ProposeCall) => Promise<Timed<Proposal>>,
): Promise<KeyedProposal[]> {
  const context = Context.current();
  const { activityId, workflowExecution } = context.info;
  const ready: KeyedProposal[] = [];
  const running = new Set<Promise<unknown>>();
  for (const call of calls) {
    const done: Promise<unknown> = propose(call).then((proposal) => {
      ready.push({ key: call.key, activityId, proposal });
      running.delete(done);
    });
    running.add(done);
  }
  const all = Promise.all(running);

  for (;;) {
    if (ready.length === 0) await Promise.race(running);
    const linger = Math.min(
      Math.max((ready[0]!.proposal.workedMs ?? 0) / 100, LINGER_MS.least),
      LINGER_MS.most,
    );
    await Promise.race([all, sleep(linger)]);
    const results = ready.splice(0, takeBytes(ready, MAX_BYTES).length);
    if (running.size === 0 && ready.length === 0) return results;
    const workflow = context.client.workflow.getHandle(
      workflowExecution!.workflowId,
      workflowExecution!.runId,
    );
    await workflow.signal(PROPOSALS_SIGNAL, results);
  }
}
