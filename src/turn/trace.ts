// Tracing a run. Its content is put together here, as the requests themselves were.
import type { Outcome } from "../contract/outcome.ts";
import type { RunRequest } from "../contract/request.ts";
import type { EndedRun, StepCall } from "../contract/traced.ts";
import { keepingCalls } from "../loop/keeping-calls.ts";
import type { Ports } from "../loop/ports.ts";
import type { AnyTask } from "../task/task.ts";
import { contentAttributes, type StepContent } from "../tracing/content.ts";
import { tracingHere } from "../tracing/context.ts";
import { emitSpans } from "../tracing/spans.ts";
import { requestParts } from "./prepare.ts";
import { withoutKeys } from "./redact.ts";
import { writeRequest } from "./request.ts";
import type { Host } from "./serve.ts";

/** Traces a run that begins now, and stays in this process. */
export async function traced(
  { task, request, ports }: { task: AnyTask; request: RunRequest; ports: Ports },
  loop: (ports: Ports) => Promise<Outcome>,
): Promise<Outcome> {
  const startedAt = Date.now();
  const tracing = await tracingHere();
  if (!tracing) return loop(ports);
  const calls = tracing.content ? [] : undefined;
  const outcome = await loop(calls ? keepingCalls(ports, calls) : ports);
  const parent = request.trace ?? tracing.parent;
  const ended = { outcome, startedAt, draftMs: request.draftOrigin?.elapsedMs, parent, calls };
  // A broken exporter must not cost the caller an outcome.
  await traceEndedRun(task, ended).catch(() => {});
  return outcome;
}

export async function traceEndedRun(
  task: AnyTask | undefined,
  run: EndedRun,
  recordedOutline?: Host["recordedOutline"],
): Promise<void> {
  if (!task || !run.calls) return emitSpans(task, run);
  const host = { now: Date.now, signal: new AbortController().signal, recordedOutline };
  const content = run.calls.map(async (each) =>
    contentAttributes(await contentOf(task, each, host), (text) => withoutKeys(text, task)),
  );
  return emitSpans(task, run, await Promise.all(content));
}

async function contentOf(task: AnyTask, step: StepCall, host: Host): Promise<StepContent> {
  if (step.kind === "gather") {
    const { call, result } = step;
    return { args: call.args, result: result && "text" in result ? result.text : undefined };
  }
  if (step.kind === "dispatch") {
    const { call, result } = step;
    return { args: call.job, result: result?.kind === "confirmed" ? result.receipt : undefined };
  }
  const { call, result } = step;
  if (call.draft) return { reply: { text: call.draft.text } };
  const parts = await requestParts(task, call, host);
  const messages = "kind" in parts ? undefined : writeRequest(parts, call.followUp!, call).messages;
  return { messages, reply: result?.reply, finishReason: result?.finishReason };
}
