// From a reading to a verdict: policy, schema, policy again, then the task's own checks.
import { hash } from "node:crypto";
import type { Forbidden, Invalid, Verdict } from "../contract/calls.ts";
import { clipIssue, issue } from "../contract/issue.ts";
import type { Grounding, Issue } from "../contract/outcome.ts";
import { MAX_BYTES, MAX_ERRORS, MAX_QUOTED_BYTES } from "../contract/sizes.ts";
import { canonical, isObject, type Json, jsonBytes } from "../support/json.ts";
import { clip } from "../support/text.ts";
import type { CheckResult, Finding, TaskContext } from "../task/definition.ts";
import type { AnyTask } from "../task/task.ts";
import { asPatch } from "../validation/patch.ts";
import type { Reading } from "../validation/read-reply.ts";
import type { Schema } from "../validation/schema.ts";

export interface Case extends TaskContext<unknown> {
  task: AnyTask;
  schema: Schema;
}

/** `text` is the reply as written, for the repair request to quote. */
export async function judge(reading: Reading, text: string, subject: Case): Promise<Verdict> {
  const { task, schema, input } = subject;
  const early = await policyBeforeSchema(reading.candidates, subject);
  if (early) return early;
  if (!reading.ok) return invalid(task, [reading.error], text);

  const validated = await schema.validate(reading.value);
  if ("errors" in validated) return invalid(task, validated.errors, text, reading.value);
  const { value } = validated;
  const late = await task.policy(value, input);
  if (late) return late;

  const json = canonical(value);
  if (Buffer.byteLength(json) > MAX_BYTES) {
    return invalid(task, [issue("too_large", "The value is over the limit of 1 MB.")], text);
  }
  const { errors, grounding } = await runChecks(value, subject);
  if (errors.length > 0) return { ...invalid(task, errors, text, reading.value), grounding };
  return { kind: "valid", value, digest: hash("sha256", json, "base64url"), grounding };
}

/**
 * A policy that throws on a malformed value has only met a shape it did not expect, which the schema
 * will report. If the value is well formed, the same throw comes again after the schema.
 */
export async function policyBeforeSchema(
  values: Json[],
  { task, input }: Case,
): Promise<Forbidden | undefined> {
  for (const value of values) {
    const violation = await task.policy(value, input).catch(() => undefined);
    if (violation) return violation;
  }
  return undefined;
}

async function runChecks(
  value: Json,
  { task, input, signal }: Case,
): Promise<{ errors: Issue[]; grounding?: Grounding }> {
  const errors: Issue[] = [];
  let grounding: Grounding | undefined;
  for (const check of task.definition.checks ?? []) {
    const result: CheckResult | boolean = await check(structuredClone(value), { input, signal });
    if (typeof result === "boolean")
      throw new Error("A check returns a message or nothing, not true or false.");
    const counted = isObject(result) && "errors" in result ? result : undefined;
    grounding = counted?.grounding ?? grounding;
    const findings = counted?.errors ?? ([result ?? []].flat() as Finding[]);
    errors.push(...findings.slice(0, MAX_ERRORS + 1).map(toIssue));
  }
  return { errors, grounding };
}

function toIssue(finding: Finding): Issue {
  if (typeof finding === "string") return issue("check", finding);
  return issue(finding.code ?? "check", finding.message, finding.path);
}

export function invalid(task: AnyTask, errors: Issue[], text: string, value?: Json): Invalid {
  // A value that itself looks like a patch could not be told from one.
  const patchable =
    typeof value === "object" &&
    value !== null &&
    !asPatch(value) &&
    jsonBytes(value) <= MAX_QUOTED_BYTES;
  return {
    kind: "invalid",
    // A patch's paths must mean the same to the model as they do here, so it sees the value itself.
    reply: patchable ? JSON.stringify(value) : quotable(text),
    patchable,
    errors: errors.slice(0, MAX_ERRORS + 1).map(clipIssue),
    offer: task.definition.evidence?.find(({ offeredFor }) => offeredFor.includes(errors[0]!.code))
      ?.name,
  };
}

/** One character can take six bytes of JSON. */
function quotable(text: string): string {
  return jsonBytes(text) <= MAX_QUOTED_BYTES ? text : clip(text, Math.floor(MAX_QUOTED_BYTES / 6));
}
