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
    unmeteredCalls: calls.filter((step) => step.unmeteredTokens !== undefined).length,
  };
}

function wasUnsent(step: Step): boolean {
  return step.result === "fault" && traitsOf(step.errors[0]?.code)?.cost === "unsent";
}
