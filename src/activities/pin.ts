import type { Pinned } from "../contract/calls.ts";
import { messageOf } from "../contract/errors.ts";
import { type Fault, fault } from "../contract/faults.ts";
import { lowered } from "../contract/limits.ts";
import { parseRequest } from "../contract/request.ts";
import { estimateTokens } from "../contract/tokens.ts";
import { planTurn, writeRequest } from "../task/request.ts";
import type { AnyTask } from "../task/task.ts";
import { type Registry, unknownTask } from "./registry.ts";

/** Chat templates wrap each message in a few tokens of their own. */
const TEMPLATE_TOKENS = 16;

/** Checks a request, from whatever client it came, and fixes the limits that will govern its run. */
export async function pinTask(tasks: Registry, raw: unknown): Promise<Pinned | Fault> {
  let request;
  try {
    request = parseRequest(raw);
  } catch (error) {
    return fault("bad_task", messageOf(error));
  }
  const task = tasks.get(request.task);
  if (!task) return unknownTask(tasks, request.task);
  const limits = lowered(task.limits, request.limits);
  if (request.dispatch && limits.maxDispatches > 0 && !task.scheduler) {
    return fault(
      "bad_task",
      `The request asks for a dispatch, but the task "${task.name}" has no scheduler.`,
    );
  }
  return {
    kind: "pinned",
    limits,
    deduplicates: task.scheduler?.deduplicates ?? false,
    maxOutputTokens: task.definition.maxOutputTokens,
    // An input that the prompt cannot take is reported by the first call, which then costs nothing.
    promptTokens:
      limits.maxTokens === undefined
        ? undefined
        : await promptTokens(task, request.input).catch(() => 0),
  };
}

async function promptTokens(task: AnyTask, input: unknown): Promise<number> {
  const asked = { input, evidence: [], sent: [], mayGather: false };
  const { messages, tools } = await writeRequest(task, asked, planTurn(task, asked));
  const actions = task.definition.evidence ?? [];
  return estimateTokens([messages, tools, actions]) + TEMPLATE_TOKENS;
}
