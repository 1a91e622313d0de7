// Running the loop from a user's own workflow.
import {
  ApplicationFailure,
  executeChild,
  ParentClosePolicy,
  proxyActivities,
  WorkflowIdReusePolicy,
  workflowInfo,
} from "@temporalio/workflow";
import type { Activities } from "../contract/activities.ts";
import { failedOutcomeIn } from "../contract/failure.ts";
import { LOOP_WORKFLOW } from "../contract/names.ts";
import type { Outcome } from "../contract/outcome.ts";
import type { RunRequest } from "../contract/request.ts";
import { tooLargeToSend } from "../contract/stored.ts";
import { outcomeUnbegun } from "../loop/outcome.ts";
import { Stop } from "../loop/stop.ts";
import { runOperation } from "./operation/run-operation.ts";
import { pin } from "./operation/temporal-ports.ts";

export interface InlineOptions {
  /** Tells this loop from all others under the same workflow id, across continue-as-new too. */
  key: string;
}

export interface ChildOptions extends InlineOptions {
  /** Default: the parent's. */
  taskQueue?: string;
}

/** The sandbox gives each workflow execution its own copy of a module's state. */
const inlineKeys = new Set<string>();

const operationOf = (key: string) => `${workflowInfo().workflowId}/${key}`;

/**
 * Runs the loop as a child workflow. If the parent is retried, it joins the child it started before
 * or gets its recorded outcome, so no attempt or job is repeated.
 */
export async function repairAsChild<Value = unknown>(
  request: RunRequest,
  { key, taskQueue }: ChildOptions,
): Promise<Outcome<Value>> {
  const workflowId = operationOf(key);
  // The server would fail the parent for starting a child with so large an argument.
  const problem = tooLargeToSend(request);
  if (problem) return outcomeUnbegun(workflowId, request, new Stop("task_error", problem));
  try {
    return await executeChild(LOOP_WORKFLOW, {
      args: [request],
      workflowId,
      taskQueue,
      workflowIdReusePolicy: WorkflowIdReusePolicy.REJECT_DUPLICATE,
      parentClosePolicy: ParentClosePolicy.ABANDON,
    });
  } catch (error) {
    const failed = failedOutcomeIn(error);
    if (failed) return failed;
    if (!(error instanceof Error) || error.name !== "WorkflowExecutionAlreadyStartedError")
      throw error;
    const join = proxyActivities<Activities>({
      taskQueue,
      startToCloseTimeout: "25d",
      heartbeatTimeout: "10s",
    });
    return (await join.mendloopJoin(workflowId, request)) as Outcome<Value>;
  }
}

/**
 * Runs the loop in the current workflow, with its deadline counted from this call. A retried
 * workflow starts with an empty history and would pay again, so one that has a retry policy runs
 * the loop as a child instead, under the same operation id.
 */
export async function repairInline<Value = unknown>(
  request: RunRequest,
  { key }: InlineOptions,
): Promise<Outcome<Value>> {
  if (inlineKeys.has(key)) {
    throw ApplicationFailure.nonRetryable(
      `The key "${key}" was used twice; give each loop its own.`,
    );
  }
  inlineKeys.add(key);
  const { retryPolicy } = workflowInfo();
  if (retryPolicy && retryPolicy.maximumAttempts !== 1) return repairAsChild(request, { key });
  const startedAt = Date.now();
  const pinned = await pin(request);
  const outcome = await runOperation({ operation: operationOf(key), request, pinned, startedAt });
  return outcome as Outcome<Value>;
}
