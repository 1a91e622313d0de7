// A task's model behind one face, whether it was given as a spec, an AI SDK model or a function.
import { fault } from "../contract/faults.ts";
import type { ModelReply, Usage } from "../contract/messages.ts";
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
  ModelRequest,
  ModelSettings,
} from "./model.ts";
import { type Pace, paceOf } from "./pace.ts";
import { type Priced, type Pricing, pricingOf, wholeUsage } from "./prices.ts";
import { checkInstalled } from "./provider-package.ts";
import { credentialsOf, keyVariablesOf, type ModelSpec, providerOf } from "./providers.ts";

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
  /** Throws a `UsageError` if its key is not in the environment, or its package is not installed. */
  checkKey(): void;
  /** Loads its provider ahead of the first call, or rejects with a `UsageError`. */
  load(): Promise<unknown>;
  /** Makes at most one request for a completion, and never throws. */
  ask(request: ModelRequest, options: AskOptions): Promise<Answered>;
}

export function isModelSpec(model: ModelDefinition): model is ModelSpec {
  return typeof model !== "function" && !("doGenerate" in model);
}

export function toModel(given: ModelDefinition, settings: ModelSettings): Model {
  const spec = isModelSpec(given) ? given : undefined;
  const name = "modelId" in given ? given.modelId : given.name || "function";
  const { deadlineMs } = settings;
  const pace = spec && paceFor(spec);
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
    load,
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

function paceFor(spec: ModelSpec): Pace | undefined {
  const { provider, name, baseUrl, requestsPerMinute } = spec;
  const account = JSON.stringify([provider, name, baseUrl, keyVariablesOf(spec)]);
  return requestsPerMinute ? paceOf(account, requestsPerMinute) : undefined;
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
