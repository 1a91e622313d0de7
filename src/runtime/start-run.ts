import type { Client } from "@temporalio/client";
import { LOOP_WORKFLOW, TASK_ATTRIBUTE } from "../contract/names.ts";
import type { ParsedRequest, SentRequest } from "../contract/request.ts";
import { UsageError } from "../support/errors.ts";
import { comparePrompt } from "../task/prompt-digest.ts";
import { type AnyTask, isTemplated } from "../task/task.ts";
import { ignoreNotFound, isAlreadyStarted } from "../temporal/errors.ts";
import { checkSameRequest } from "../temporal/join.ts";
import { fetchRecorded, exchangesOf } from "../temporal/records.ts";
import { isLargeInput, storeLargeInput } from "../temporal/stored-input.ts";
import type { Destination } from "./destination.ts";

/** Short, so that a task lost with its worker soon goes to another. */
const WORKFLOW_TASK_TIMEOUT = "3s";

/** Starts a run, or makes sure that the one with this id is the same and is being served. */
export async function startOrJoin(
  destination: Destination,
  id: string,
  request: ParsedRequest,
  signal?: AbortSignal,
): Promise<"started" | "joined" | "aborted"> {
  const { client } = destination;
  const exists = () => client.workflow.getHandle(id).describe().catch(ignoreNotFound);
  // Joining must not store a large input again.
  const how =
    isLargeInput(request.input) && (await exists())
      ? "exists"
      : await startInTurn(destination, id, request, signal);
  // An abort must not hide what a run with this id has already done.
  if (how === "started" || (how === "aborted" && !(await exists()))) return how;
  await join(destination, id, request);
  return "joined";
}

async function startInTurn(
  destination: Destination,
  id: string,
  request: ParsedRequest,
  signal?: AbortSignal,
): Promise<"started" | "exists" | "aborted"> {
  const { client, own } = destination;
  if (signal?.aborted) return "aborted";
  const sent = await storeLargeInput(client, request, id);
  await own?.admission.enter(id);
  let how;
  try {
    return (how = signal?.aborted ? "aborted" : await start(destination, id, sent));
  } finally {
    if (how !== "started") own?.admission.leave(id);
  }
}

async function start(
  { client, taskQueue, own, searchable }: Destination,
  workflowId: string,
  request: SentRequest,
): Promise<"started" | "exists"> {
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
    if (isAlreadyStarted(error)) return "exists";
    throw error;
  }
}

async function join({ client, own }: Destination, id: string, request: ParsedRequest) {
  const theirQueue = await checkSameRequest(client, id, request);
  own?.checkSameTasks(theirQueue, id);
  const task = own?.tasks.find(({ name }) => name === request.task);
  if (task && !isTemplated(task)) await checkSamePrompt(client, id, task, request.input);
  const { status } = await client.workflow.getHandle(id).describe();
  if (status.name === "RUNNING") await own?.adopt(theirQueue);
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
