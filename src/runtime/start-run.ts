import type { Client } from "@temporalio/client";
import { LOOP_WORKFLOW, TASK_ATTRIBUTE } from "../contract/names.ts";
import type { ParsedRequest } from "../contract/request.ts";
import { UsageError } from "../support/errors.ts";
import { comparePrompt } from "../task/prompt-digest.ts";
import { type AnyTask, isTemplated } from "../task/task.ts";
import { isAlreadyStarted } from "../temporal/errors.ts";
import { checkSameRequest } from "../temporal/join.ts";
import { fetchRecorded, exchangesOf } from "../temporal/records.ts";
import type { Destination } from "./destination.ts";

/** Short, so that a task lost with its worker soon goes to another. */
const WORKFLOW_TASK_TIMEOUT = "3s";

/** Starts a run, or makes sure that the one with this id is the same and is being served. */
export async function startOrJoin(
  { client, taskQueue, own, searchable }: Destination,
  workflowId: string,
  request: ParsedRequest,
): Promise<"started" | "joined"> {
  try {
    await client.workflow.start(LOOP_WORKFLOW, {
      args: [request],
      workflowId,
      taskQueue,
      workflowIdReusePolicy: "REJECT_DUPLICATE",
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
      // Set at the start, the attribute costs the server one write less.
      typedSearchAttributes: searchable ? [{ key: TASK_ATTRIBUTE, value: request.task }] : [],
      requestEagerStart: own !== undefined,
    });
    return "started";
  } catch (error) {
    if (!isAlreadyStarted(error)) throw error;
    const theirQueue = await checkSameRequest(client, workflowId, request);
    own?.checkSameTasks(theirQueue, workflowId);
    const task = own?.tasks.find(({ name }) => name === request.task);
    if (task && !isTemplated(task)) await checkSamePrompt(client, workflowId, task, request.input);
    const { status } = await client.workflow.getHandle(workflowId).describe();
    if (status.name === "RUNNING") await own?.adopt(theirQueue);
    return "joined";
  }
}

async function checkSamePrompt(
  client: Client,
  id: string,
  task: AnyTask,
  input: unknown,
): Promise<void> {
  for (const { result } of await exchangesOf(await fetchRecorded(client, id), id)) {
    if (result?.kind !== "prepared" || !result.promptDigest) continue;
    if ((await comparePrompt(task, input, result.promptDigest)) !== "changed") return;
    throw new UsageError(
      `the id "${id}" already belongs to a run with a different prompt, as something that the prompt reads has changed; use a new id`,
    );
  }
}
