// What a client and a worker on the embedded server do beyond sealing.
import { setTimeout as sleep } from "node:timers/promises";
import type { Info } from "@temporalio/activity";
import type { WorkflowClientInterceptor } from "@temporalio/client";
import type { ActivityInterceptorsFactory } from "@temporalio/worker";
import { BATCH_WORKFLOW, LOOP_WORKFLOW } from "../../contract/names.ts";
import { claimCall, isOwnersRun, recordStart } from "./claims.ts";
import { syncDatabase } from "./database.ts";

/** These have one run for each id. A user's own workflow may have many, through continue-as-new. */
const SINGLE_RUN_WORKFLOWS = [LOOP_WORKFLOW, BATCH_WORKFLOW];
/** The activities that reach outside. The loop never lets the server retry one. */
const CALLS = /^mendloop(Prepare|Propose|Gather|Dispatch)/;
const SENDS = /^mendloopDispatch/;
/** A worker may get a run's first call before the client that started it has heard back. */
const RECORDING_MS = 1000;

export function recordingStarts(home: string): WorkflowClientInterceptor {
  return {
    async startWithDetails(input, next) {
      const started = await next(input);
      if (SINGLE_RUN_WORKFLOWS.includes(input.workflowType))
        recordStart(home, { workflowId: input.options.workflowId, runId: started.runId });
      return started;
    },
  };
}

/**
 * Anyone can name a workflow's type, so only a worker that also serves a user's workflows may
 * take a type as a reason to allow an id several runs.
 */
export function guardingCalls(
  home: string,
  servesUsersWorkflows: boolean,
): ActivityInterceptorsFactory {
  const hasOneRun = ({ workflowType = "" }: Info) =>
    !servesUsersWorkflows || SINGLE_RUN_WORKFLOWS.includes(workflowType);
  return ({ info }) => ({
    inbound: {
      async execute(input, next) {
        if (CALLS.test(info.activityType)) await requireFirstUse(home, info, hasOneRun(info));
        // The job's reservation is in the history by now, and must outlast a power cut.
        if (SENDS.test(info.activityType)) await syncDatabase(home);
        return next(input);
      },
    },
  });
}

async function requireFirstUse(home: string, info: Info, hasOneRun: boolean): Promise<void> {
  const { workflowExecution: execution, activityId } = info;
  if (!execution) throw new Error("The call was refused, as it belongs to no run.");
  if (hasOneRun && !isOwnersRun(home, execution)) {
    await sleep(RECORDING_MS);
    if (!isOwnersRun(home, execution))
      throw new Error("The call was refused, as this id has had its run; use a new id.");
  }
  if (!claimCall(home, execution, activityId))
    throw new Error("The call was refused, as it has been made before.");
}
