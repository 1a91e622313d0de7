import type { FaultCode } from "../contract/faults.ts";
import type { Failed, Progress, Stopped } from "../contract/outcome.ts";
import type { RunRequest } from "../contract/request.ts";
import { isOneOf, STOP_REASONS } from "../contract/status.ts";
import { clip, duration, plural, quote, shellWord } from "../support/text.ts";
import { usageOf } from "./steps.ts";
import { Stop } from "./stop.ts";

const ADVICE: Record<Stop["reason"], string> = {
  deadline: "Raise the deadline, or use a faster model or a shorter reply",
  attempts: "Fix what the last error names in the prompt or the schema, or raise maxAttempts",
  external_work: "Raise the limit on outside work",
  policy: "Change the request so that it keeps to the task's policy",
  transport: "Check that the model server is up, then run again under a new id",
  model_rejected:
    "Fix the key, quota, address, model name or prompt size, then run again under a new id",
  scheduler: "Check the scheduler",
  task_error: "Fix the task or the request, then run again under a new id",
  cancelled: "Run again under a new id if the result is still wanted",
};

/** What to do about a model that rejected its call, by the fault's code. */
const CURES: Partial<Record<FaultCode, (model: string) => string>> = {
  unauthorized: (model) => `Fix the key for the model ${model}`,
  quota_spent: (model) => `Add credit or quota for the model ${model}`,
  model_missing: (model) => `Check the server's address, and that it has a model named ${model}`,
  context_overflow: (model) => `Shorten the prompt, or give the model ${model} a larger context`,
  content_flagged: (model) => `Change the input, which the provider of ${model} has flagged`,
};

/** The advice speaks of jobs only if the task has a scheduler. */
export function outcomeOfStop(
  progress: Progress,
  { reason, message }: Stop,
  { lastReply, hasScheduler = false }: { lastReply?: string; hasScheduler?: boolean } = {},
): Stopped | Failed {
  const jobs = hasScheduler || progress.dispatches.length > 0 ? `${ledgerSentence(progress)} ` : "";
  const ending = (advice: string) => ({
    nextAction: `${jobs}${advice}${/[.!?]$/.test(advice) ? "" : "."}`,
    ...(lastReply !== undefined && { lastReply }),
    ...progress,
  });
  return isOneOf(STOP_REASONS, reason)
    ? {
        status: "repair_exhausted",
        reason,
        ...ending(message || adviceFor(reason, progress)),
      }
    : { status: "failed", reason, message, ...ending(adviceFor(reason, progress)) };
}

function adviceFor(reason: Stop["reason"], { usage, limits, steps }: Progress): string {
  // No faster model would help a run that never reached one.
  if (reason === "deadline" && usage.modelCalls === 0 && limits)
    return `The deadline of ${duration(limits.deadline)} passed before any model call: raise it, or check that a worker was running and that the prompt is quick to make`;
  const { model, errors } = steps.at(-1) ?? {};
  const cure = reason === "model_rejected" && model && CURES[errors?.[0]?.code as FaultCode];
  return cure ? `${cure(quote(model))}, then run again under a new id` : ADVICE[reason];
}

/** The outcome of a run that never began, because its task or request could not be read. */
export function outcomeUnbegun(
  operation: string,
  request: Partial<RunRequest> | undefined,
  stop: Stop,
): Stopped | Failed {
  const task = typeof request?.task === "string" ? clip(request.task, 200) : "";
  const nothing = {
    attempts: 0,
    lastError: null,
    dispatches: [],
    usage: usageOf([]),
    elapsedMs: 0,
  };
  return outcomeOfStop({ version: 1, operation, task, ...nothing, steps: [] }, stop);
}

export function outcomeCancelledUnbegun(operation: string, request: RunRequest): Stopped | Failed {
  const stop = new Stop("cancelled", "The run was cancelled before it started.");
  return outcomeUnbegun(operation, request, stop);
}

function ledgerSentence({ dispatches, operation }: Progress): string {
  const count = (wanted: string) => dispatches.filter(({ state }) => state === wanted).length;
  const [confirmed, unknown] = [count("confirmed"), count("unknown")];
  const sentences = [];
  if (confirmed > 0) {
    const were = confirmed === 1 ? "was" : "were";
    sentences.push(`${plural(confirmed, "job")} ${were} dispatched and not withdrawn.`);
  }
  if (unknown > 0) {
    const command = `mendloop reconcile ${shellWord(operation)}`;
    sentences.push(
      `${plural(unknown, "job")} may be running: settle that first with "${command}".`,
    );
  }
  return sentences.join(" ") || "No job was dispatched.";
}
