// What a run shows of itself: in Temporal UI, in metrics and to a replay.
import { metricMeter, setCurrentDetails, upsertSearchAttributes } from "@temporalio/workflow";
import type { RecordedResult } from "../../contract/batch.ts";
import { SEARCH_ATTRIBUTES } from "../../contract/names.ts";
import type { Outcome, Progress, Step } from "../../contract/outcome.ts";
import { reasonOf, succeeded } from "../../contract/status.ts";
import { clip, duration, plural } from "../../support/text.ts";

/** A step just decided, or the end of a run, with the run's state at that moment. */
export type Decision = { step: Step; progress: Progress } | { outcome: Outcome };

export interface Tracer {
  decided(decision: Decision): void;
  /** A call has gone out. If the history ends here, this is all that is known of the run. */
  began(progress: Progress): void;
  /** What a batch's item has come to, or would if its workflow were terminated now. */
  item(result: RecordedResult): void;
}

/** Empty except under replay, whose entry module listens. */
export const tracer: Partial<Tracer> = {};

export function indexRun(values: Partial<Record<keyof typeof SEARCH_ATTRIBUTES, string>>): void {
  const pairs = Object.entries(SEARCH_ATTRIBUTES).flatMap(([field, name]) => {
    const value = values[field as keyof typeof values];
    return value ? [{ key: { name, type: "KEYWORD" as const }, value: clip(value, 200) }] : [];
  });
  upsertSearchAttributes(pairs);
}

export function describeEnd(outcome: Outcome): void {
  const heading = [outcome.status, reasonOf(outcome)].filter(Boolean).join(": ");
  const lines = [`${plural(outcome.attempts, "attempt")} in ${duration(outcome.elapsedMs)}`];
  if (outcome.status === "failed") lines.push(`Cause: ${outcome.message}`);
  if (outcome.lastError) {
    const { code, path, message } = outcome.lastError;
    lines.push(`Last error: ${code} at ${path || "the root"}: ${message}`);
  }
  if (!succeeded(outcome)) lines.push(`Next: ${outcome.nextAction}`);
  // The UI renders Markdown. In an indented block, where no line can end early, all is text.
  const wrapped = lines.flatMap((line) =>
    line.replaceAll(/\s+/g, " ").match(/.{1,56}(?= |$)|.{56}/g),
  );
  const block = wrapped.map((line) => `    ${line}`).join("\n");
  setCurrentDetails(`**${heading}**\n\n${block}`);
}

export function countOutcome(outcome: Outcome): void {
  const { task, status, usage } = outcome;
  const meter = metricMeter.withTags({ task, status, reason: reasonOf(outcome) ?? "none" });
  meter.createCounter("mendloop_runs").add(1);
  meter.createCounter("mendloop_model_calls").add(usage.modelCalls);
  meter.createCounter("mendloop_tokens").add(usage.inputTokens + usage.outputTokens);
  meter.createHistogram("mendloop_attempts", "int").record(outcome.attempts);
  meter
    .createHistogram("mendloop_run_duration", "int", "ms")
    .record(Math.max(Math.round(outcome.elapsedMs), 0));
}
