// Deleting old runs and batches.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import pLimit from "p-limit";
import { BATCH_WORKFLOW, LOOP_WORKFLOW, PAYLOAD_WORKFLOW } from "../contract/names.ts";
import { ignoreNotFound } from "../temporal/errors.ts";
import { type Listed, listWithoutMemos } from "../temporal/listing.ts";
import { ownerTag, ownerTagIn } from "../temporal/payload-store.ts";
import { type Execution, retire } from "./embedded/claims.ts";

const AT_ONCE = 8;
/** How long after its input is stored a run or a batch may still be about to start. */
const STARTING_MS = 600_000;
const OURS = `WorkflowType IN ("${LOOP_WORKFLOW}", "${BATCH_WORKFLOW}", "${PAYLOAD_WORKFLOW}")`;

export interface Prunable {
  runs: number;
  batches: number;
  /** Theirs, and those that hold their large payloads. */
  workflows: Listed[];
}

/** What closed before `cutoff`, and is needed by nothing that stays. */
export async function findPrunable(client: Client, cutoff: Date): Promise<Prunable> {
  const all = await listWithoutMemos(client, `${OURS} OR ExecutionStatus="Running"`);
  const ofType = (type: string) => all.filter((workflow) => workflow.type === type);
  const isOld = ({ closedAt = Infinity }: Listed) => closedAt < cutoff.getTime();

  // A parent that is retried joins the child that it started before.
  const openIds = new Set(all.filter(({ closedAt }) => !closedAt).map((open) => open.workflowId));
  const runs = ofType(LOOP_WORKFLOW).filter((run) => isOld(run) && !openIds.has(run.parentId!));
  const staying = new Set(
    ofType(BATCH_WORKFLOW)
      .filter((each) => !isOld(each))
      .map(batchOf),
  );
  const segments = ofType(BATCH_WORKFLOW).filter((segment) => !staying.has(batchOf(segment)));

  const going = new Set([...runs, ...segments]);
  const payloads = unneeded(
    ofType(PAYLOAD_WORKFLOW).filter(isOld),
    [...going],
    all.filter((workflow) => workflow.type !== PAYLOAD_WORKFLOW && !going.has(workflow)),
  );

  const batches = new Set(segments.map(batchOf)).size;
  return { runs: runs.length, batches, workflows: [...going, ...payloads] };
}

/**
 * An input is stored before its run begins, and names it. Nothing says whose any other payload is,
 * so all stay that were stored after a remaining workflow began.
 */
function unneeded(payloads: Listed[], going: Listed[], staying: Listed[]): Listed[] {
  const neededSince = staying.reduce((first, each) => Math.min(first, each.startedAt), Infinity);
  const [goingOwners, stayingOwners] = [ownersOf(going), ownersOf(staying)];
  return payloads.filter(({ workflowId, startedAt }) => {
    const owner = ownerTagIn(workflowId);
    if (owner === undefined) return startedAt < neededSince;
    if (stayingOwners.has(owner)) return false;
    return goingOwners.has(owner) || startedAt < Date.now() - STARTING_MS;
  });
}

/** A segment's input belongs to its batch, or to one retry of it. */
function ownersOf(workflows: Listed[]): Set<string> {
  const idsOf = (each: Listed) =>
    each.type === BATCH_WORKFLOW
      ? [batchOf(each), each.workflowId.replace(/\.\d+$/, "")]
      : [each.workflowId];
  return new Set(workflows.flatMap(idsOf).map(ownerTag));
}

const batchOf = ({ workflowId }: Listed) => workflowId.replace(/(\.retry\d+)?\.\d+$/, "");

/** Resolves once the server has really removed them, which it does in the background. */
export async function deleteWorkflows(
  client: Client,
  home: string | undefined,
  workflows: Listed[],
): Promise<void> {
  const { namespace } = client.options;
  const limit = pLimit(AT_ONCE);
  const forEach = (work: (execution: Execution) => Promise<unknown>) =>
    Promise.all(
      workflows.map(({ workflowId, runId }) =>
        limit(work, { workflowId, runId }).catch(ignoreNotFound),
      ),
    );

  await forEach((workflowExecution) =>
    client.workflowService.deleteWorkflowExecution({ namespace, workflowExecution }),
  );
  await forEach(async (execution) => {
    for (;;) {
      await client.workflowService.describeWorkflowExecution({ namespace, execution });
      await sleep(50);
    }
  });
  const runIds = new Set(workflows.map(({ runId }) => runId));
  while ((await listWithoutMemos(client, OURS)).some(({ runId }) => runIds.has(runId)))
    await sleep(200);
  if (home)
    retire(
      home,
      workflows.map(({ workflowId }) => workflowId),
    );
}
