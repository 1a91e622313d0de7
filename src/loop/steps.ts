import { type Fault, traitsOf } from "../contract/faults.ts";
import { issue } from "../contract/issue.ts";
import type { Issue, Progress, Step } from "../contract/outcome.ts";
import { clip } from "../support/text.ts";

const ERRORS_PER_STEP = 5;

export function newStep({
  kind,
  ...known
}: Pick<Step, "kind" | "attempt" | "atMs"> & Partial<Step>): Step {
  return { kind, result: "unanswered", errors: [], ms: 0, dropped: false, ...known };
}

export function markStep(step: Step, result: Step["result"], errors: Issue[] = []): void {
  step.result = result;
  step.errors = errors
    .slice(0, ERRORS_PER_STEP)
    .map((error) => ({ ...error, message: clip(error.message, 300) }));
}

export function markFault(step: Step, { code, message }: Fault): void {
  if (code !== "expired") markStep(step, "fault", [issue(code, message)]);
}

export function usageOf(steps: readonly Step[]): Progress["usage"] {
  const calls = steps.filter((step) => step.kind === "model" && !wasUnsent(step));
  return {
    modelCalls: calls.length,
    inputTokens: calls.reduce((sum, step) => sum + (step.inputTokens ?? 0), 0),
    outputTokens: calls.reduce((sum, step) => sum + (step.outputTokens ?? 0), 0),
    unmeteredCalls: calls.filter((step) => isUnmetered(step) || step.estimated).length,
    cost: costOf(calls),
  };
}

const isUnmetered = (step: Step) => step.unmeteredTokens !== undefined;

/** A lost call adds nothing to a cost that is otherwise known, but unknown is never given as 0. */
function costOf(calls: Step[]): number | null {
  const unpriced = calls.filter(({ cost }) => cost === undefined);
  const wasAnswered = ({ result, inputTokens }: Step) =>
    inputTokens !== undefined || (result !== "fault" && result !== "unanswered");
  if (unpriced.some(wasAnswered)) return null;
  if (unpriced.length === calls.length && calls.some(isUnmetered)) return null;
  return calls.reduce((sum, { cost = 0 }) => sum + cost, 0);
}

function wasUnsent(step: Step): boolean {
  return step.result === "fault" && traitsOf(step.errors[0]?.code)?.cost === "unsent";
}
