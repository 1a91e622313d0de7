// From a reading to a verdict: policy, schema, policy again, then the task's own checks.
import { hash } from "node:crypto";
import type { Forbidden, Invalid, Verdict } from "../contract/calls.ts";
import { clipIssue, issue } from "../contract/issue.ts";
import type { Issue } from "../contract/outcome.ts";
import { MAX_BYTES, MAX_ERRORS, MAX_QUOTED_BYTES } from "../contract/sizes.ts";
import { canonical, type Json, jsonBytes } from "../support/json.ts";
import { clip } from "../support/text.ts";
import type { TaskContext } from "../task/definition.ts";
import type { AnyTask } from "../task/task.ts";
import { asPatch } from "../validation/patch.ts";
import { BrokenPolicy } from "../validation/policy.ts";
import type { Reading } from "../validation/reader/read-reply.ts";
import type { Schema } from "../validation/schema.ts";
import { runChecks } from "./run-checks.ts";

const UNCHECKED_VALUE = issue(
  "ambiguous",
  "The reply holds another value beside the answer. Give the answer and nothing else.",
);

export interface Case extends TaskContext<unknown> {
  task: AnyTask;
  schema: Schema;
}

/**
 * `text` is the reply as written, for the repair request to quote. `others` are values from
 * elsewhere in the reply.
 */
export async function judge(
  reading: Reading,
  text: string,
  subject: Case,
  others: Json[] = [],
): Promise<Verdict> {
  const { task, schema, input } = subject;
  const { violation, thrown } = await screen([...others, ...reading.candidates], subject);
  if (violation) return violation;
  if (!reading.ok) return invalid(task, [reading.error], text);

  const validated = await schema.validate(reading.value);
  if ("errors" in validated) return invalid(task, validated.errors, text, reading.value);
  const { value } = validated;
  const late = await task.policy(value, input);
  if (late) return late;
  if (thrown.has(reading.value)) throw thrown.get(reading.value);
  if (thrown.size > 0) return invalid(task, [UNCHECKED_VALUE], text);

  if (Buffer.byteLength(JSON.stringify(value)) > MAX_BYTES) {
    return invalid(task, [issue("too_large", "The value is over the limit of 1 MB.")], text);
  }
  const { errors, grounding } = await runChecks(task.definition.checks ?? [], value, subject);
  if (errors.length > 0) return { ...invalid(task, errors, text, reading.value), grounding };
  return {
    kind: "valid",
    value,
    // Sorting a large value's keys costs as much as validating it, and `checkReply` never asks.
    get digest() {
      return hash("sha256", canonical(value), "base64url");
    },
    grounding,
  };
}

/**
 * A policy that throws on a malformed value has only met a shape it did not expect, which the schema
 * will report. It has not passed that value either, so the caller must not accept the reply.
 */
async function screen(values: Json[], { task, input }: Case) {
  const thrown = new Map<Json, unknown>();
  for (const value of values) {
    try {
      const violation = await task.policy(value, input);
      if (violation) return { violation, thrown };
    } catch (error) {
      if (error instanceof BrokenPolicy) throw error;
      thrown.set(value, error);
    }
  }
  return { thrown };
}

/** For values that will not be accepted whatever the policy says. */
export async function policyBeforeSchema(
  values: Json[],
  subject: Case,
): Promise<Forbidden | undefined> {
  return (await screen(values, subject)).violation;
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
