import type { Client } from "@temporalio/client";
import { LOOP_WORKFLOW, TASK_ATTRIBUTE } from "../contract/names.ts";
import type { ParsedRequest } from "../contract/request.ts";
import { isAlreadyStarted } from "../temporal/errors.ts";
import { checkSameRequest } from "../temporal/join.ts";
import type { OwnWorkers } from "./own-workers.ts";

/** Where a client's work goes. */
export interface Venue {
  client: Client;
  taskQueue: string;
  /** Present if the client serves that queue itself. */
  own?: OwnWorkers;
  /** Whether the namespace is known to have the search attributes. */
  searchable: boolean;
}

/** Short, so that a task lost with its worker soon goes to another. */
const WORKFLOW_TASK_TIMEOUT = "3s";

/** Starts a run, or makes sure that the one with this id is the same and is being served. */
export async function startOrJoin(
  { client, taskQueue, own, searchable }: Venue,
  workflowId: string,
  request: ParsedRequest,
): Promise<"started" | "joined"> {
  const ahead = await own?.pinAhead(request);
  try {
    await client.workflow.start(LOOP_WORKFLOW, {
      args: ahead ? [request, ahead] : [request],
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
    const { status } = await client.workflow.getHandle(workflowId).describe();
    if (status.name === "RUNNING") await own?.adopt(theirQueue);
    return "joined";
  }
}
