// The one task that a gateway serves. Each run's input brings its own chat, schema, tools and settings.
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { sharingModels } from "../in-process/recent.ts";
import { type ModelSpec, providerOf } from "../models/providers.ts";
import { UsageError } from "../support/errors.ts";
import { parseOrExplain } from "../support/parse.ts";
import { quote } from "../support/text.ts";
import { taskFileSchema } from "../task/definition-schema.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { type AnyTask, buildTask } from "../task/task.ts";
import { providerOptionsFor } from "./provider-fields.ts";

/** What the gateway's owner decides, and no request can change or raise. */
export interface GatewaySettings extends Pick<
  TaskDefinition,
  "name" | "limits" | "repair" | "maxOutputTokens"
> {
  /** Its `name` is the model for a request that names none. */
  upstream: Omit<ModelSpec, "name"> & { name?: string };
}

/** Any client of the Temporal server can start a run, so this is all that an input may set. */
const settingsSchema = taskFileSchema
  .pick({
    tools: true,
    toolChoice: true,
    parallelToolCalls: true,
    maxOutputTokens: true,
    temperature: true,
    topP: true,
    seed: true,
    presencePenalty: true,
    frequencyPenalty: true,
    stopSequences: true,
  })
  .extend({
    model: z.string(),
    schema: z.record(z.string(), z.unknown()).optional(),
    passedOn: z.record(z.string(), z.unknown()).optional(),
  });

type RequestSettings = z.infer<typeof settingsSchema>;
export type GatewayInput = RequestSettings & { messages: unknown[] };
export type GatewayTask = AnyTask & Required<Pick<AnyTask, "forInput">>;

/** How many derived tasks are kept, and how many characters of their settings. */
const CACHE = { max: 500, maxSize: 32 * 1024 * 1024 };

export function gatewayTask(gateway: GatewaySettings): GatewayTask {
  const derived = new LRUCache<string, AnyTask>({
    ...CACHE,
    sizeCalculation: (_task, key) => key.length,
  });
  const modelFor = sharingModels();
  const taskWith = (settings: RequestSettings, source: string) =>
    buildTask(definitionWith(gateway, settings), source, { modelFor });
  return {
    ...taskWith({ model: gateway.upstream.name ?? "any", tools: [] }, "serve"),
    forInput(input) {
      const { messages: _messages, ...settings } = (input ?? {}) as GatewayInput;
      const key = JSON.stringify(settings);
      const task =
        derived.get(key) ??
        taskWith(parseOrExplain(settingsSchema, settings, "request"), "request");
      derived.set(key, task);
      return task;
    },
  };
}

function definitionWith(
  { upstream, ...own }: GatewaySettings,
  { model, passedOn, ...asked }: RequestSettings,
): TaskDefinition {
  const provider = providerOf(upstream);
  const caps = [own.maxOutputTokens ?? [], asked.maxOutputTokens ?? []].flat();
  return {
    ...asked,
    ...own,
    messages: "{{input.messages}}",
    model: { ...upstream, name: safeName(provider, model) },
    maxOutputTokens: caps.length > 0 ? Math.min(...caps) : undefined,
    providerOptions: passedOn && providerOptionsFor(provider, passedOn),
  };
}

/** Other providers put the name in the path of the address, which a request must not steer. */
function safeName(provider: string, name: string): string {
  const goesInBody = ["openai-compatible", "openai", "anthropic"].includes(provider);
  if (goesInBody || /^[\w@]([\w@:/-]|\.(?!\.))*$/.test(name)) return name;
  throw new UsageError(`model: ${quote(name)} is not the name of a model`);
}
