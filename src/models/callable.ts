// A task's model behind one face, whether it was given as a spec, an AI SDK model or a function.
import { LRUCache } from "lru-cache";
import { fault } from "../contract/faults.ts";
import type { Usage } from "../contract/messages.ts";
import type { Rates } from "../contract/pinned.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { quote } from "../support/text.ts";
import type { AiSdkModel } from "./ai-sdk.ts";
import { asker } from "./ask.ts";
import type {
  Answered,
  AskOptions,
  Client,
  ModelFunction,
  ModelReply,
  ModelRequest,
  ModelSettings,
} from "./model.ts";
import { type Pace, paceOf } from "./pace.ts";
import { type Priced, type Pricing, pricingOf, wholeUsage } from "./prices.ts";
import { checkInstalled } from "./provider-package.ts";
import { credentialsOf, keyVariablesOf, type ModelSpec, providerOf } from "./providers.ts";

export type { Answered, AskOptions, ModelSettings } from "./model.ts";

export type ModelDefinition = ModelSpec | AiSdkModel | ModelFunction;

export interface Model {
  readonly name: string;
  /** The variables that hold its secrets. */
  readonly keyVariables: string[];
  /** `ask` spaces its requests to keep to this, within this process. */
  readonly requestsPerMinute?: number;
  /** The most that a call could be charged, in dollars per million tokens, if its price is known. */
  rates(): Promise<Rates | undefined>;
  /** Dollars, if its price and both totals are known. */
  costOf(usage: Usage): Promise<number | undefined>;
  /** The same server, key, pace, headers and stated price under another model name. */
  named(name: string): Model;
  /** Throws a `UsageError` if its key is not in the environment, or its package is not installed. */
  checkKey(): void;
  /** Loads its provider, or rejects with a `UsageError`. The function throws where `ask` gives a fault. */
  load(): Promise<ModelFunction>;
  /** Makes at most one request for a completion, and never throws. */
  ask(request: ModelRequest, options: AskOptions): Promise<Answered>;
}

const MOST_NAMES = 256;

export function isModelSpec(model: ModelDefinition): model is ModelSpec {
  return typeof model !== "function" && !("doGenerate" in model);
}

export function toModel(given: ModelDefinition, settings: ModelSettings): Model {
  // A function or a model object has only the name that it was made with.
  if (!isModelSpec(given)) {
    const only: Model = modelOf(given, settings, () => only);
    return only;
  }
  const { provider, name, baseUrl, requestsPerMinute } = given;
  const account = JSON.stringify([provider, name, baseUrl, keyVariablesOf(given)]);
  const pace = requestsPerMinute ? paceOf(account, requestsPerMinute) : undefined;
  let others: LRUCache<string, Model> | undefined;
  const named = (other: string): Model => {
    if (other === name) return first;
    others ??= new LRUCache({ max: MOST_NAMES });
    if (!others.has(other))
      others.set(other, modelOf({ ...given, name: other }, settings, named, pace));
    return others.get(other)!;
  };
  const first = modelOf(given, settings, named, pace);
  return first;
}

function modelOf(
  given: ModelDefinition,
  settings: ModelSettings,
  named: Model["named"],
  pace?: Pace,
): Model {
  const spec = isModelSpec(given) ? given : undefined;
  const name = "modelId" in given ? given.modelId : given.name || "function";
  const { deadlineMs } = settings;
  let loaded: Model["ask"] | undefined;
  const load = async () => {
    if (loaded) return loaded;
    const client = await toClient(given, settings);
    return (loaded ??= asker(client, { name, deadlineMs, pace }));
  };
  let priced: Promise<Pricing | undefined> | undefined;
  const pricing = () =>
    typeof given === "function" ? undefined : (priced ??= pricingOf(sellerOf(given)));
  return {
    name,
    keyVariables: spec ? keyVariablesOf(spec) : [],
    requestsPerMinute: spec?.requestsPerMinute,
    named,
    rates: async () => (await pricing())?.rates(),
    async costOf(usage) {
      const whole = wholeUsage(usage);
      return whole && (await pricing())?.costOf(whole);
    },
    checkKey() {
      if (!spec) return;
      checkInstalled(providerOf(spec), settings.resolveFrom);
      credentialsOf(spec);
    },
    async load() {
      const ask = await load();
      return async (request) => {
        const answered = await ask(request, { timeLeft: () => deadlineMs });
        if ("kind" in answered) throw new Error(answered.message);
        return answered;
      };
    },
    async ask(request, options) {
      try {
        return await (loaded ?? (await load()))(request, options);
      } catch (error) {
        const lead = error instanceof UsageError ? "" : "The model could not be set up: ";
        return fault("bad_task", lead + messageOf(error));
      }
    },
  };
}

function sellerOf(given: ModelSpec | AiSdkModel): Priced {
  if (!("modelId" in given)) return { ...given, provider: providerOf(given) };
  // An object keeps its address to itself, and OpenAI's package is often pointed at a local server.
  const provider = given.provider.split(".")[0];
  return { name: given.modelId, provider: provider === "openai" ? undefined : provider };
}

async function toClient(model: ModelDefinition, settings: ModelSettings): Promise<Client> {
  if (typeof model === "function") return async (request) => asReply(await model(request));
  return isModelSpec(model)
    ? (await import("./provider-client.ts")).providerClient(model, settings)
    : (await import("./ai-sdk.ts")).aiSdkClient(model, settings.providerOptions ?? {});
}

function asReply(given: unknown): Answered {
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
