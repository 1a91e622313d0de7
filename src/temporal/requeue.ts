// A server can lose a workflow task from its queue. Such a task has no timeout until a worker takes
// it, so its workflow would wait for ever, whatever timers fire.
import type { Client, WorkflowExecutionDescription } from "@temporalio/client";

const WORKFLOW_TASKS = 1;
/** A task that was only waiting its turn goes to the back, so this is done no more often. */
export const REQUEUE_EVERY_MS = 60_000;

/**
 * Has the server queue a workflow's waiting task again, if its queue has workers, and says whether it
 * did. Any change of priority has that effect, and this one is too small to have another.
 */
export async function requeueWaitingTask(
  { workflowService, options: { namespace } }: Client,
  { workflowId, runId, taskQueue, priority, raw }: WorkflowExecutionDescription,
): Promise<boolean> {
  if (!raw.pendingWorkflowTask || raw.pendingWorkflowTask.startedTime) return false;
  const { pollers } = await workflowService.describeTaskQueue({
    namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: WORKFLOW_TASKS,
  });
  if (pollers.length === 0) return false;
  const fairnessWeight = (priority?.fairnessWeight || 1) * 1.0001;
  await workflowService.updateWorkflowExecutionOptions({
    namespace,
    workflowExecution: { workflowId, runId },
    workflowExecutionOptions: { priority: { fairnessWeight } },
    updateMask: { paths: ["priority.fairness_weight"] },
  });
  return true;
}
