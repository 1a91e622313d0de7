import type { Step } from "../contract/outcome.ts";

export interface Attempt {
  /** `undefined` if a deadline, a fault or a limit came before any verdict. */
  valid: boolean | undefined;
  /** The code of its first error. */
  error?: string;
  /** Whether it was the caller's draft, which cost this run nothing. */
  draft: boolean;
  ms: number;
  inputTokens: number;
  outputTokens: number;
}

/** A run's attempts, in order, worked out from its steps. */
export function attemptsOf(steps: readonly Step[]): Attempt[] {
  const attempts: Attempt[] = [];
  for (const step of steps) {
    if (step.kind === "dispatch") continue;
    const attempt = (attempts[step.attempt - 1] ??= {
      valid: undefined,
      draft: step.kind === "draft",
      ms: 0,
      inputTokens: 0,
      outputTokens: 0,
    });
    attempt.ms += step.ms;
    attempt.inputTokens += step.inputTokens ?? 0;
    attempt.outputTokens += step.outputTokens ?? 0;
    if (step.dropped || !["valid", "invalid", "forbidden"].includes(step.result)) continue;
    attempt.valid = step.result === "valid";
    attempt.error = step.errors[0]?.code;
  }
  return attempts;
}
