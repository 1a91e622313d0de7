// Deleting old runs and batches.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, WorkflowExecutionInfo } from "@temporalio/client";
import pLimit from "p-limit";
import { BATCH_WORKFLOW, LOOP_WORKFLOW } from "../contract/names.ts";
import { isNotFound } from "../temporal/errors.ts";
import { retire } from "./embedded/claims.ts";

const PAYLOAD_WORKFLOW = "mendloopPayload";
/** A workflow's input is stored before the workflow starts. */
const PAYLOAD_LEAD_MS = 3_600_000;
const AT_ONCE = 8;

export type Stored = Pick<
  WorkflowExecutionInfo,
  "workflowId" | "runId" | "type" | "startTime" | "closeTime"
> & {
  parentId?: string;
};

export interface Prunable {
  runs: Stored[];
  /** The workflows of each batch, by the batch's id. */
  batches: Map<string, Stored[]>;
  payloads: Stored[];
}

const batchOf = ({ workflowId }: Stored) => workflowId.replace(/(\.retry\d+)?\.\d+$/, "");

async function listStored(client: Client): Promise<Stored[]> {
  const types = JSON.stringify([LOOP_WORKFLOW, BATCH_WORKFLOW, PAYLOAD_WORKFLOW]).slice(1, -1);
  const query = `WorkflowType IN (${types}) OR ExecutionStatus="Running"`;
  const all: Stored[] = [];
  for await (const found of client.workflow.list({ query })) {
    const { workflowId, runId, type, startTime, closeTime, parentExecution } = found;
    all.push({
      workflowId,
      runId,
      type,
      startTime,
      closeTime,
      parentId: parentExecution?.workflowId ?? undefined,
    });
  }
  return all;
}

/** What closed before `cutoff`, and is needed by nothing that stays. */
export async function findPrunable(client: Client, cutoff: Date): Promise<Prunable> {
  const all = await listStored(client);
  const isOld = ({ closeTime }: Stored) => closeTime !== undefined && closeTime < cutoff;
  const ofType = (type: string) => all.filter((workflow) => workflow.type === type);
  const open = all.filter(({ closeTime }) => !closeTime);
  const openIds = new Set(open.map(({ workflowId }) => workflowId));

  // A parent that is retried joins the child that it started before.
  const runs = ofType(LOOP_WORKFLOW).filter((run) => isOld(run) && !openIds.has(run.parentId!));
  const batches = new Map<string, Stored[]>();
  for (const segment of ofType(BATCH_WORKFLOW))
    batches.set(batchOf(segment), [...(batches.get(batchOf(segment)) ?? []), segment]);
  for (const [id, segments] of batches) if (!segments.every(isOld)) batches.delete(id);

  // Nothing says whose a payload is, so those from the time of any workflow that stays stay too.
  const going = new Set([...runs, ...[...batches.values()].flat()]);
  const neededSince = [...ofType(LOOP_WORKFLOW), ...ofType(BATCH_WORKFLOW)]
    .filter((workflow) => !going.has(workflow))
    .reduce(
      (earliest, { startTime }) => Math.min(earliest, startTime.getTime() - PAYLOAD_LEAD_MS),
      Infinity,
    );
  const payloads = ofType(PAYLOAD_WORKFLOW).filter(
    (payload) => isOld(payload) && payload.closeTime!.getTime() < neededSince,
  );
  return { runs, batches, payloads };
}

/** Resolves once the server has really removed them, which it does in the background. */
export async function deleteWorkflows(
  client: Client,
  home: string | undefined,
  workflows: Stored[],
) {
  const { namespace } = client.options;
  const limit = pLimit(AT_ONCE);
  const forEach = (work: (execution: { workflowId: string; runId: string }) => Promise<unknown>) =>
    Promise.all(
      workflows.map(({ workflowId, runId }) =>
        limit(work, { workflowId, runId }).catch((error: unknown) => {
          if (!isNotFound(error)) throw error;
        }),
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
  while ((await listStored(client)).some(({ runId }) => runIds.has(runId))) await sleep(100);
  if (home)
    retire(
      home,
      workflows.map(({ workflowId }) => workflowId),
    );
}
