import { type Fault, fault } from "../contract/faults.ts";
import { lowered } from "../contract/limits.ts";
import type { Pinned } from "../contract/pinned.ts";
import { parseRequest } from "../contract/request.ts";
import { ADDED_OUTPUT } from "../models/quirks.ts";
import { messageOf } from "../support/errors.ts";
import { ratesOf } from "../task/task.ts";
import { valueAt } from "../validation/pointer.ts";
import { describeTask } from "./outline.ts";
import { type Registry, taskFor } from "./registry.ts";

/**
 * Checks a request, from whatever client it came, and fixes what will govern its run. It comes
 * before the deadline's timer exists, so it runs none of the task's own code.
 */
export async function pinTask(tasks: Registry, raw: unknown): Promise<Pinned | Fault> {
  let request;
  try {
    request = parseRequest(raw);
  } catch (error) {
    return fault("bad_task", messageOf(error));
  }
  const task = taskFor(tasks, request);
  if ("kind" in task) return task;
  const limits = lowered(task.limits, request.limits);
  if (request.dispatch && limits.maxDispatches > 0 && !task.scheduler) {
    return fault(
      "bad_task",
      `The request asks for a dispatch, but the task "${task.name}" has no scheduler.`,
    );
  }
  const described = describeTask(task);
  const rates = limits.maxCost === undefined ? undefined : await ratesOf(task).catch(messageOf);
  if (typeof rates === "string") return fault("bad_task", rates);
  const models = described.models?.map((model, index) => ({ ...model, rates: rates?.[index] }));
  return {
    kind: "pinned",
    limits,
    hasScheduler: task.scheduler !== undefined,
    deduplicates: task.scheduler?.deduplicates ?? false,
    maxOutputTokens: task.definition.maxOutputTokens,
    addedOutputTokens: Number(valueAt(task.definition.providerOptions, ADDED_OUTPUT)) || undefined,
    task: { ...described, models },
  };
}
