// A run as a person reads it.
import type { Issue, LedgerEntry, Outcome, Step } from "../../contract/outcome.ts";
import type { Repair } from "../../contract/pinned.ts";
import { reasonOf, succeeded } from "../../contract/status.ts";
import { duration, plural, printable } from "../../support/text.ts";

export const drawIssue = ({ code, path, message }: Issue) =>
  `${code}${path && ` at ${path}`}: ${message}`;

const RESULTS: Partial<Record<Step["result"], string>> = {
  asked_dispatch: "asks for a job to be sent",
  asked_evidence: "asks for evidence",
  unanswered: "no answer yet",
};

const REPAIRS: Partial<Record<Repair, string>> = {
  patch: "as a patch",
  fields: "only the wrong fields",
  hint: "a new start",
};

/** `cutBy` names what a dropped step ran into. */
export function drawStep(step: Step, cutBy = "the deadline"): string {
  const { kind, attempt, result, errors, dropped, recovered, repair } = step;
  const subject = {
    model: `attempt ${attempt}`,
    draft: `attempt ${attempt} (draft)`,
    evidence: `evidence ${step.action}`,
    dispatch: "dispatch",
  }[kind];
  const outcome = !dropped
    ? (RESULTS[result] ?? result)
    : result === "unanswered" || result === "unknown"
      ? `cut off by ${cutBy}`
      : `${result}, but dropped after ${cutBy}`;
  const remarks = [
    repair && REPAIRS[repair],
    recovered && `recovered: ${recovered.join(", ")}`,
  ].filter(Boolean);
  const line = `${duration(step.atMs + step.ms).padStart(7)}  ${subject}: ${outcome}${remarks.length > 0 ? ` (${remarks.join("; ")})` : ""}`;
  const notes = [...errors.map(drawIssue), ...(step.warnings ?? [])];
  return printable([line, ...notes.map((note) => `         ${note}`)].join("\n"));
}

export const cutBy = (outcome?: Outcome) =>
  outcome && reasonOf(outcome) === "cancelled" ? "the cancellation" : undefined;

export const drawEntry = ({ key, state, receipt }: LedgerEntry) =>
  `Job ${key}: ${state}${receipt === undefined ? "" : ` ${JSON.stringify(receipt)}`}`;

export function drawOutcome(outcome: Outcome): string {
  const { status, attempts, elapsedMs, lastError, dispatches, grounding, usage } = outcome;
  const reason = reasonOf(outcome);
  const lines = [
    `${status}${reason ? ` (${reason})` : ""} after ${plural(attempts, "attempt")} in ${duration(elapsedMs)}`,
  ];
  if (usage.cost) lines[0] += `, for $${Number(usage.cost.toPrecision(3))}`;
  if (grounding) lines.push(`Claims verified: ${grounding.verified} of ${grounding.total}`);
  lines.push(...dispatches.map(drawEntry));
  if (succeeded(outcome)) lines.push(JSON.stringify(outcome.value, null, 2));
  else {
    if (outcome.status === "failed") lines.push(`Cause: ${outcome.message}`);
    if (lastError) lines.push(`Last error: ${drawIssue(lastError)}`);
    lines.push(`Next: ${outcome.nextAction}`);
  }
  return printable(lines.join("\n"));
}
