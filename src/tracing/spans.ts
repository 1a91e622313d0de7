// A run's spans are all made when it ends, from its outcome. A span cannot move between processes,
// so one left open for the length of a run would be lost with its worker, and orphan its children.
// Only names, codes and numbers are taken from the outcome: its messages may quote a reply.
import type { Attributes, Context } from "@opentelemetry/api";
import { JOB_TOOL } from "../contract/names.ts";
import type { Outcome, Step } from "../contract/outcome.ts";
import { reasonOf } from "../contract/status.ts";
import type { EndedRun } from "../contract/traced.ts";
import { defined } from "../support/json.ts";
import type { AnyTask } from "../task/task.ts";
import { contextOf, loadApi } from "./context.ts";
import { modelAttributes, providerOf } from "./model-attributes.ts";

interface Described {
  name: string;
  /** Whether it stands for a request to another service. */
  remote?: boolean;
  attributes: Attributes;
}

/** `task` is absent if the run named none that exists. `content` has an entry for each step. */
export async function emitSpans(
  task: AnyTask | undefined,
  { outcome, startedAt, draftMs = 0, parent }: EndedRun,
  content: Attributes[] = [],
): Promise<void> {
  const api = await loadApi();
  const tracer = api.trace.getTracer("mendloop");
  const timeAt = (ms: number) => new Date(startedAt + Math.max(ms - draftMs, 0));
  const start = ({ name, remote, attributes }: Described, atMs: number, under: Context) => {
    const kind = remote ? api.SpanKind.CLIENT : api.SpanKind.INTERNAL;
    const options = { kind, attributes: defined(attributes), startTime: timeAt(atMs) };
    const span = tracer.startSpan(name, options, under);
    if (attributes["error.type"]) span.setStatus({ code: api.SpanStatusCode.ERROR });
    return span;
  };

  const caller = contextOf(api, parent);
  const run = start(describeRun(task, outcome), 0, caller);
  for (const [index, step] of outcome.steps.entries()) {
    start(describeStep(task, step, outcome), step.atMs, api.trace.setSpan(caller, run))
      .setAttributes(content[index] ?? {})
      .end(timeAt(step.atMs + step.ms));
  }
  run.end(timeAt(outcome.elapsedMs));
}

function describeRun(task: AnyTask | undefined, outcome: Outcome): Described {
  const { usage } = outcome;
  return {
    name: `invoke_agent ${outcome.task}`,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": outcome.task,
      "gen_ai.provider.name": task && providerOf(task),
      "error.type": reasonOf(outcome),
      "mendloop.operation": outcome.operation,
      "mendloop.status": outcome.status,
      "mendloop.reason": reasonOf(outcome),
      "mendloop.attempts": outcome.attempts,
      "mendloop.last_error": outcome.lastError?.code,
      // Under the conventions' names, a sum over the trace would count every token twice.
      "mendloop.usage.model_calls": usage.modelCalls,
      "mendloop.usage.input_tokens": usage.inputTokens,
      "mendloop.usage.output_tokens": usage.outputTokens,
      "mendloop.usage.cost": usage.cost ?? undefined,
    },
  };
}

function describeStep(task: AnyTask | undefined, step: Step, outcome: Outcome): Described {
  const codes = step.errors.map(({ code }) => code);
  const common = {
    "error.type": errorTypeOf(step, outcome),
    "mendloop.attempt": step.attempt,
    "mendloop.result": step.result,
    "mendloop.errors": codes.length > 0 ? codes : undefined,
  };
  const tool = (name: string, type: string) => ({
    name: `execute_tool ${name}`,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": type,
      ...common,
    },
  });
  switch (step.kind) {
    case "draft":
      return { name: "check_draft", attributes: common };
    case "evidence":
      return tool(step.action!, "function");
    case "dispatch":
      return tool(JOB_TOOL, "extension");
    case "model":
      return {
        name: `chat ${step.model ?? ""}`.trim(),
        remote: true,
        attributes: {
          ...modelAttributes(task, step),
          ...common,
          "mendloop.repair": step.repair,
          "mendloop.cost": step.cost,
        },
      };
  }
}

/** An invalid answer is no error of its call. */
function errorTypeOf({ dropped, result, errors }: Step, outcome: Outcome): string | undefined {
  if (result === "fault") return errors[0]?.code;
  if (result === "rejected" || result === "unknown") return result;
  return dropped || result === "unanswered" ? reasonOf(outcome) : undefined;
}
