// A task's model behind one face, whether it was given as a spec, an AI SDK model or a function.
import { type Fault, fault } from "../contract/faults.ts";
import type { Feature, Usage } from "../contract/messages.ts";
import { messageOf } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { type AiSdkModel, fromAiSdk, type ProviderOptions } from "./ai-sdk.ts";
import { classifyError } from "./classify.ts";
import type { ModelFunction, ModelReply, ModelRequest } from "./model.ts";
import { apiKeyOf, keyVariableOf, type ModelSpec, providerModel } from "./providers.ts";
import { liftTextCalls } from "./text-calls.ts";

export type ModelDefinition = ModelSpec | AiSdkModel | ModelFunction;

export interface ModelSettings {
  providerOptions?: ProviderOptions;
  /** The task's deadline. */
  deadlineMs: number;
}

export interface AskOptions {
  /** Milliseconds until the run's deadline. */
  timeLeft(): number;
  /** Features that this model has refused earlier in the run, perhaps on another worker. */
  without?: Feature[];
}

/** A fault may have usage too, if the provider reported it. */
export type Answered = (ModelReply | (Fault & { usage?: Usage })) & {
  /** The features that were left out of the request. */
  without?: Feature[];
};

export interface Model {
  readonly name: string;
  /** The variables that hold its secrets. */
  readonly keyVariables: string[];
  /** Throws a `UsageError` if its key is not in the environment. */
  checkKey(): void;
  /** Rejects with a `UsageError` if its key is not set. */
  load(): Promise<ModelFunction>;
  /** Makes at most one request, and never throws. */
  ask(request: ModelRequest, options: AskOptions): Promise<Answered>;
}

export function isModelSpec(model: ModelDefinition): model is ModelSpec {
  return typeof model !== "function" && !("doGenerate" in model);
}

export function toModel(given: ModelDefinition, settings: ModelSettings): Model {
  let loaded: ModelFunction | undefined;
  const load = async () => (loaded ??= await toFunction(given, settings));
  return {
    name: "modelId" in given ? given.modelId : given.name || "function",
    keyVariables: isModelSpec(given) ? [keyVariableOf(given) ?? []].flat() : [],
    checkKey() {
      if (isModelSpec(given)) apiKeyOf(given);
    },
    load,
    async ask(request, options) {
      const model = await load().catch((error: unknown) => fault("bad_task", messageOf(error)));
      if (typeof model !== "function") return model;
      if (options.timeLeft() <= 0)
        return fault("not_started", "The deadline passed before the call began.");
      try {
        return asReply(await model(request), request);
      } catch (error) {
        return classifyError(error);
      }
    },
  };
}

async function toFunction(
  model: ModelDefinition,
  { providerOptions, deadlineMs }: ModelSettings,
): Promise<ModelFunction> {
  if (typeof model === "function") return model;
  return fromAiSdk(
    isModelSpec(model) ? await providerModel(model, deadlineMs) : model,
    providerOptions,
  );
}

function asReply(given: unknown, { tools }: ModelRequest): ModelReply | Fault {
  const reply = typeof given === "string" ? { text: given } : given;
  if (
    isObject(reply) &&
    ["text", "toolCalls", "reasoning", "finishReason"].some((field) => field in reply)
  ) {
    const { text, reasoning, toolCalls, finishReason, usage } = reply as ModelReply;
    const known = { text, reasoning, toolCalls, finishReason, usage };
    return tools.length > 0 ? liftTextCalls(known) : known;
  }
  return fault(
    "task_threw",
    `A model function returns text or {text, usage}, but this one returned ${quote(reply)}.`,
  );
}
