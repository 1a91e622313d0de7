// From a reading to a verdict: policy, schema, policy again, then the task's own checks.
import { hash } from "node:crypto";
import type { Forbidden, Verdict } from "../contract/calls.ts";
import { issue, type Problem } from "../contract/issue.ts";
import type { Grounding } from "../contract/outcome.ts";
import { MAX_BYTES } from "../contract/sizes.ts";
import { canonical, type Json } from "../support/json.ts";
import type { TaskContext } from "../task/definition.ts";
import { checkGrounded } from "../task/grounded.ts";
import type { AnyTask } from "../task/task.ts";
import { BrokenPolicy } from "../validation/policy.ts";
import type { Reading } from "../validation/reader/read-reply.ts";
import type { Schema } from "../validation/schema.ts";
import { digestOfAnswer, invalid } from "./rejection.ts";
import { runChecks } from "./run-checks.ts";

const UNCHECKED_VALUE = issue(
  "ambiguous",
  "The reply holds another value beside the answer. Give the answer and nothing else.",
);
const TOO_LARGE = issue("too_large", "The value is over the limit of 1 MB.");

export interface Case extends TaskContext<unknown> {
  task: AnyTask;
  schema: Schema;
  /** What the caller of a draft found wrong with it. After attempt 1, only the answer with that `draftDigest`. */
  given?: Problem[];
  draftDigest?: string;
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
  const { task, schema, input, draftDigest } = subject;
  const isDraft =
    !draftDigest ||
    draftDigest === digestOfAnswer(task, text, reading.ok ? reading.value : undefined);
  const given = (isDraft && subject.given) || [];
  const { violation, thrown } = await screen([...others, ...reading.candidates], subject);
  if (violation) return violation;
  if (!reading.ok) return invalid(subject, withGiven([reading.error], given), text);

  const reject = (errors: Problem[], grounding?: Grounding) => ({
    ...invalid(subject, withGiven(errors, given), text, reading.value),
    grounding,
  });
  const quotesIn = (value: Json) => checkGrounded(task.definition, value, input);
  const validated = await schema.validate(reading.value);
  if ("errors" in validated) {
    const { errors, grounding } = quotesIn(reading.value);
    return reject([...validated.errors, ...errors], grounding);
  }
  const { value } = validated;
  const late = await task.policy(value, input);
  if (late) return late;
  if (thrown.has(reading.value)) throw thrown.get(reading.value);
  if (thrown.size > 0) return invalid(subject, [UNCHECKED_VALUE], text);
  if (Buffer.byteLength(JSON.stringify(value)) > MAX_BYTES)
    return invalid(subject, [TOO_LARGE], text);

  const quotes = quotesIn(value);
  const checked = await runChecks(task.definition.checks ?? [], value, subject);
  const errors = [...quotes.errors, ...checked.errors];
  const grounding = checked.grounding ?? quotes.grounding;
  if (errors.length > 0 || given.length > 0) return reject(errors, grounding);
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

/** The caller's errors come first, unless validation found them too. */
function withGiven(found: Problem[], given: Problem[]): Problem[] {
  const isNews = ({ code, path, allowed }: Problem) =>
    allowed || !found.some((other) => other.code === code && other.path === path);
  return [...given.filter(isNews), ...found];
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
