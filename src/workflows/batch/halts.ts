// Why a segment may admit no more items.
import type { Halt, RecordedResult } from "../../contract/batch.ts";
import { traitsOf } from "../../contract/faults.ts";
import type { Spend } from "../../contract/tokens.ts";

export const OUT_OF: Record<keyof Spend, Halt> = {
  tokens: { cause: "tokens", message: "The batch reached its token limit." },
  cost: { cause: "cost", message: "The batch reached its cost limit." },
};

export function editedTask(name: string): Halt {
  const message = `The workers' task "${name}" has another prompt, schema or version than this batch began with.`;
  return { cause: "setup", message };
}

/** A wrong key, a spent quota or an unknown task would fail every other item in the same way. */
export function haltFor(result: RecordedResult): Halt | undefined {
  if (result.status !== "failed") return undefined;
  const unknownTask = result.limits === undefined;
  const code = result.steps.at(-1)?.errors[0]?.code;
  const badSetup = traitsOf(code)?.cure === "setup" || code === "task_changed";
  return unknownTask || badSetup ? { cause: "setup", message: result.message } : undefined;
}
