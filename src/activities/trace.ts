import type { Client } from "@temporalio/client";
import { LRUCache } from "lru-cache";
import type { SentRequest } from "../contract/request.ts";
import type { EndedRun, StepCall } from "../contract/traced.ts";
import type { AnyTask } from "../task/task.ts";
import { loadPayload } from "../temporal/payload-store.ts";
import { fetchRecorded, outlineIn } from "../temporal/records.ts";
import { Context } from "../temporal/sdk.ts";
import { withWholeInput } from "../temporal/stored-input.ts";
import { tracingHere } from "../tracing/context.ts";
import { type Registry, taskFor } from "../turn/registry.ts";
import { traceEndedRun } from "../turn/trace.ts";
import { withStoredFields } from "./large-fields.ts";

/** The server may refuse a workflow task, whose local activities then run again. */
const alreadyTraced = new LRUCache<string, true>({ maxSize: 10_000, sizeCalculation: () => 1 });

export async function traceRun(
  registry: Registry,
  run: EndedRun,
  request?: SentRequest,
): Promise<void> {
  const { client, info } = Context.current();
  const { workflowId, runId } = info.workflowExecution!;
  const name = `${runId} ${run.outcome.operation}`;
  // The worker that pinned the run may have had other settings.
  const tracing = await tracingHere();
  if (!tracing || alreadyTraced.has(name)) return;
  alreadyTraced.set(name, true);
  const loading = tracing.content && run.calls?.map((call) => withWholeFields(client, call));
  const calls = loading ? await Promise.all(loading).catch(() => undefined) : undefined;
  await traceEndedRun(await taskOf(client, registry, request), { ...run, calls }, async (digest) =>
    outlineIn(await fetchRecorded(client, workflowId), digest),
  );
}

/** A gateway's task, with its model and settings, depends on the input. */
async function taskOf(
  client: Client,
  registry: Registry,
  request?: SentRequest,
): Promise<AnyTask | undefined> {
  const named = request && registry.get(request.task);
  if (!request || !named?.forInput) return named;
  const task = taskFor(registry, await withWholeInput(client, request).catch(() => request));
  return "kind" in task ? named : task;
}

async function withWholeFields(client: Client, step: StepCall): Promise<StepCall> {
  const whole = { ...step, call: await withStoredFields(client, step.call) } as StepCall;
  if (whole.kind !== "propose" || !whole.result?.stored) return whole;
  const { reply } = await loadPayload(client, whole.result.stored);
  return { ...whole, result: { ...whole.result, reply } };
}
