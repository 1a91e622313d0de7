// Runs a task's own checks. Nothing checks their types before they run, so their results are parsed.
import { findingSchema } from "../contract/finding.ts";
import { issue, type Problem } from "../contract/issue.ts";
import type { Grounding } from "../contract/outcome.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { isObject, type Json } from "../support/json.ts";
import { quote } from "../support/text.ts";
import type { Check, TaskContext } from "../task/definition.ts";

export async function runChecks(
  checks: Check<unknown, Json>[],
  value: Json,
  { input, signal }: TaskContext<unknown>,
): Promise<{ errors: Problem[]; grounding?: Grounding }> {
  const errors: Problem[] = [];
  let grounding: Grounding | undefined;
  for (const check of checks) {
    const result: unknown = await check(structuredClone(value), { input, signal });
    const counted = isCounted(result) ? result : undefined;
    grounding = counted?.grounding ?? grounding;
    const findings = await Promise.all(counted?.errors ?? [result ?? []].flat());
    errors.push(...findings.slice(0, MAX_ERRORS + 1).map(toProblem));
  }
  return { errors, grounding };
}

/** With any other key, as in `{ok: false, errors: []}`, an empty list would not mean a pass. */
function isCounted(result: unknown): result is { errors: unknown[]; grounding?: Grounding } {
  if (!isObject(result) || !Array.isArray(result.errors)) return false;
  const isKnown = (key: string) => key === "errors" || key === "grounding";
  return result.errors.length > 0 || Object.keys(result).every(isKnown);
}

export function toProblem(finding: unknown): Problem {
  const { data } = findingSchema.safeParse(finding);
  if (data === undefined) {
    const seen = typeof finding === "boolean" ? "true or false" : quote(finding);
    throw new Error(`A check returns a message or nothing, not ${seen}.`);
  }
  if (typeof data === "string") return issue("check", data);
  const allowed = data.allowed ? (JSON.parse(JSON.stringify(data.allowed)) as Json[]) : undefined;
  // Every strategy shows the message, but only some have a grammar.
  const unsaid = allowed?.some((value) => !data.message.includes(quote(value, 200).slice(0, 40)));
  const message = data.message + (unsaid ? ` The values allowed are ${quote(allowed, 600)}.` : "");
  return { ...issue(data.code ?? "check", message, data.path ?? ""), allowed };
}
