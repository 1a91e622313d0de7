// A task's model behind one face, whether it was given as a spec, an AI SDK model or a function.
import { type Fault, fault } from "../contract/faults.ts";
import type { Feature, Usage } from "../contract/messages.ts";
import { messageOf } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { type AiSdkModel, aiSdkClient, type ProviderOptions } from "./ai-sdk.ts";
import { classifyError } from "./classify.ts";
import type { Answered, Client, ModelFunction, ModelReply, ModelRequest } from "./model.ts";
import { apiKeyOf, keyVariableOf, type ModelSpec, providerClient } from "./providers.ts";
import { liftTextCalls } from "./text-calls.ts";

export type { Answered } from "./model.ts";

export type ModelDefinition = ModelSpec | AiSdkModel | ModelFunction;

export interface ModelSettings {
  providerOptions?: ProviderOptions;
  /** The task's deadline. */
  deadlineMs: number;
  /** A folder from which to find the user's provider packages, beside the working directory. */
  resolveFrom?: string;
}

export interface AskOptions {
  /** Milliseconds until the run's deadline. */
  timeLeft(): number;
  /** Features that this model has refused earlier in the run, perhaps on another worker. */
  without?: Feature[];
}

export interface Model {
  readonly name: string;
  /** The variables that hold its secrets. */
  readonly keyVariables: string[];
  /** `ask` spaces its requests to keep to this, within this process. */
  readonly requestsPerMinute?: number;
  /** The most that a call could be charged, in dollars per million tokens, if its price is known. */
  rates(): Promise<{ input: number; output: number } | undefined>;
  /** Dollars, if its price and both totals are known. */
  costOf(usage: Usage): Promise<number | undefined>;
  /** The same server, key, pace and headers under another model name. */
  named(name: string): Model;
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
  let loaded: Client | undefined;
  const load = async () => (loaded ??= await toClient(given, settings));
  const { deadlineMs } = settings;
  return {
    name: "modelId" in given ? given.modelId : given.name || "function",
    keyVariables: isModelSpec(given) ? [keyVariableOf(given) ?? []].flat() : [],
    checkKey() {
      if (isModelSpec(given)) apiKeyOf(given);
    },
    rates: async () => undefined,
    costOf: async () => undefined,
    named: (name) => toModel(isModelSpec(given) ? { ...given, name } : given, settings),
    async load() {
      const client = await load();
      return async (request) => {
        const answered = await client(request, { deadlineMs, timeLeft: () => deadlineMs });
        if ("kind" in answered) throw new Error(answered.message);
        return answered;
      };
    },
    async ask(request, options) {
      const client = await load().catch((error: unknown) => fault("bad_task", messageOf(error)));
      if (typeof client !== "function") return client;
      if (options.timeLeft() <= 0)
        return fault("not_started", "The deadline passed before the call began.");
      try {
        const answered = await client(request, { deadlineMs, timeLeft: () => options.timeLeft() });
        return "kind" in answered || request.tools.length === 0
          ? answered
          : liftTextCalls(answered);
      } catch (error) {
        return classifyError(error);
      }
    },
  };
}

async function toClient(
  model: ModelDefinition,
  { providerOptions = {}, deadlineMs }: ModelSettings,
): Promise<Client> {
  if (typeof model === "function") return async (request) => asReply(await model(request));
  return isModelSpec(model)
    ? providerClient(model, deadlineMs, providerOptions)
    : aiSdkClient(model, providerOptions);
}

function asReply(given: unknown): ModelReply | Fault {
  const reply = typeof given === "string" ? { text: given } : given;
  if (
    isObject(reply) &&
    ["text", "toolCalls", "reasoning", "finishReason"].some((field) => field in reply)
  ) {
    const { text, reasoning, toolCalls, finishReason, usage } = reply as ModelReply;
    return { text, reasoning, toolCalls, finishReason, usage };
  }
  return fault(
    "task_threw",
    `A model function returns text or {text, usage}, but this one returned ${quote(reply)}.`,
  );
}
