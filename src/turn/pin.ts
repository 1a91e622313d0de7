import type { Claim, Pinned } from "../contract/calls.ts";
import { type Fault, fault } from "../contract/faults.ts";
import { limitsSchema, lowered } from "../contract/limits.ts";
import { type ParsedRequest, parseRequest, requestSchema } from "../contract/request.ts";
import { estimateTokens } from "../contract/tokens.ts";
import { messageOf } from "../support/errors.ts";
import { canonical } from "../support/json.ts";
import type { AnyTask } from "../task/task.ts";
import { type Registry, unknownTask } from "./registry.ts";
import { planTurn, writeRequest } from "./request.ts";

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
  const pinned = pinLimits(task, request);
  if (pinned.kind === "fault" || pinned.limits.maxTokens === undefined) return pinned;
  // An input that the prompt cannot take is reported by the first call, which then costs nothing.
  return { ...pinned, promptTokens: await promptTokens(task, request.input).catch(() => 0) };
}

/** What `pinTask` would give, where that needs none of the task's own code. */
export function pinAhead(task: AnyTask, request: ParsedRequest): Pinned | undefined {
  const pinned = pinLimits(task, request);
  return pinned.kind === "pinned" && pinned.limits.maxTokens === undefined ? pinned : undefined;
}

/** Whether a claim gives its run nothing that the task's own look-up would not. */
export function isWithinTask(task: AnyTask, claim: Claim): boolean {
  const request = requestSchema.safeParse(claim.request).data;
  const allowed = request && pinAhead(task, request);
  const limits = limitsSchema.safeParse(claim.pinned.limits).data;
  // Under a token limit, the claim's own estimates would set what each call reserves and may write.
  if (!allowed || !limits || limits.maxTokens !== undefined) return false;
  const raised = canonical(lowered(allowed.limits, limits)) !== canonical(limits);
  return !raised && (allowed.deduplicates || !claim.pinned.deduplicates);
}

function pinLimits(task: AnyTask, request: ParsedRequest): Pinned | Fault {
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
  };
}

async function promptTokens(task: AnyTask, input: unknown): Promise<number> {
  const asked = { input, evidence: [], sent: [], mayGather: false };
  const { messages, tools } = await writeRequest(task, asked, planTurn(task, asked));
  const actions = task.definition.evidence ?? [];
  return estimateTokens([messages, tools, actions]) + TEMPLATE_TOKENS;
}
