// A model call, in the names of OpenTelemetry's conventions for generative AI.
import type { Attributes } from "@opentelemetry/api";
import type { Step } from "../contract/outcome.ts";
import { isModelSpec, type ModelDefinition } from "../models/callable.ts";
import type { AnyTask } from "../task/task.ts";

/** The providers whose name in the conventions is not their name in the AI SDK. */
const PROVIDER_NAMES = new Map([
  ["amazon-bedrock", "aws.bedrock"],
  ["azure", "azure.ai.openai"],
  ["google", "gcp.gemini"],
  ["google-vertex", "gcp.vertex_ai"],
  ["mistral", "mistral_ai"],
  ["xai", "x_ai"],
]);

export function modelAttributes(task: AnyTask | undefined, step: Step): Attributes {
  const { seed, ...settings } = task?.definition ?? ({} as Partial<AnyTask["definition"]>);
  return {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": task && providerOf(task, step.model),
    "gen_ai.request.model": step.model,
    "gen_ai.request.max_tokens": settings.maxOutputTokens,
    "gen_ai.request.temperature": settings.temperature,
    "gen_ai.request.top_p": settings.topP,
    "gen_ai.request.top_k": settings.topK,
    "gen_ai.request.presence_penalty": settings.presencePenalty,
    "gen_ai.request.frequency_penalty": settings.frequencyPenalty,
    "gen_ai.request.seed": seed === undefined ? undefined : seed + step.attempt - 1,
    "gen_ai.response.finish_reasons": step.finishReason ? [step.finishReason] : undefined,
    "gen_ai.usage.input_tokens": step.inputTokens,
    "gen_ai.usage.output_tokens": step.outputTokens,
  };
}

/** The provider of the task's model with that name, or else of its first. */
export function providerOf({ definition }: AnyTask, modelName?: string): string {
  const { model, repairModel, fallback } = definition;
  const isNamed = (each: ModelDefinition) =>
    ("modelId" in each ? each.modelId : each.name) === modelName;
  const called = [model, repairModel ?? [], fallback ?? []].flat().find(isNamed) ?? model;
  if (typeof called === "function") return "function";
  // An AI SDK model names its provider and then its API, as in `openai.chat`.
  const name = isModelSpec(called) ? called.provider : called.provider.split(".")[0]!;
  return PROVIDER_NAMES.get(name) ?? name;
}
