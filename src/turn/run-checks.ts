// Runs a task's own checks. Nothing checks their types before they run, so their results are parsed.
import { z } from "zod";
import { issue } from "../contract/issue.ts";
import type { Grounding, Issue } from "../contract/outcome.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { isObject, type Json } from "../support/json.ts";
import { quote } from "../support/text.ts";
import type { Check, TaskContext } from "../task/definition.ts";

const findingSchema = z.union([
  z.string().transform((message) => issue("check", message)),
  z
    .object({ message: z.string(), code: z.string().nullish(), path: z.string().nullish() })
    .transform(({ code, message, path }) => issue(code ?? "check", message, path ?? "")),
]);

export async function runChecks(
  checks: Check<unknown, Json>[],
  value: Json,
  { input, signal }: TaskContext<unknown>,
): Promise<{ errors: Issue[]; grounding?: Grounding }> {
  const errors: Issue[] = [];
  let grounding: Grounding | undefined;
  for (const check of checks) {
    const result: unknown = await check(structuredClone(value), { input, signal });
    const counted = isCounted(result) ? result : undefined;
    grounding = counted?.grounding ?? grounding;
    const findings = await Promise.all(counted?.errors ?? [result ?? []].flat());
    errors.push(...findings.slice(0, MAX_ERRORS + 1).map(toIssue));
  }
  return { errors, grounding };
}

/** With any other key, as in `{ok: false, errors: []}`, an empty list would not mean a pass. */
function isCounted(result: unknown): result is { errors: unknown[]; grounding?: Grounding } {
  if (!isObject(result) || !Array.isArray(result.errors)) return false;
  const isKnown = (key: string) => key === "errors" || key === "grounding";
  return result.errors.length > 0 || Object.keys(result).every(isKnown);
}

function toIssue(finding: unknown): Issue {
  const { data } = findingSchema.safeParse(finding);
  if (data) return data;
  const seen = typeof finding === "boolean" ? "true or false" : quote(finding);
  throw new Error(`A check returns a message or nothing, not ${seen}.`);
}
