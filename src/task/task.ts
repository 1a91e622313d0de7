import { type Limits, withDefaults } from "../contract/limits.ts";
import { isModelSpec, type Model, toModel } from "../models/callable.ts";
import type { Message, ModelFunction } from "../models/model.ts";
import { toScheduler } from "../schedulers/definition.ts";
import type { Scheduler } from "../schedulers/scheduler.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { parseOrExplain } from "../support/parse.ts";
import { checkRulePaths, type Policy, toPolicy } from "../validation/policy.ts";
import type { Schema } from "../validation/schema.ts";
import { definitionSchema, specsSchema } from "./definition-schema.ts";
import type { TaskDefinition } from "./definition.ts";
import { argumentCheckOf } from "./evidence-arguments.ts";
import { toPrompt } from "./prompt.ts";
import { toSchemaSource } from "./schema-source.ts";

/** A checked definition with its parts made ready. It lives on the worker. */
export interface Task<Input = unknown, Value = unknown> {
  readonly name: string;
  readonly limits: Limits;
  /** Spread it into `defineTask` to derive another task. */
  readonly definition: TaskDefinition<Input, Value>;
  readonly policy: Policy;
  readonly scheduler?: Scheduler;
  readonly offersJobTool: boolean;
  readonly models: Model[];
  /** Rejects with a `UsageError` if the model's key is not set. */
  loadModel(): Promise<ModelFunction>;
  /** Both throw a `UsageError` if the input lacks what they need. */
  promptFor(input: unknown): Promise<Message[]>;
  schemaFor(input: unknown): Schema;
}

/** A task of any input and value. */
// oxlint-disable-next-line no-explicit-any
export type AnyTask = Task<any, any>;

export function defineTask<Value = unknown, Input = unknown>(
  definition: TaskDefinition<Input, Value>,
): Task<Input, Value> {
  return buildTask(definition, `task ${definition?.name ?? ""}`.trim());
}

/** `source` opens each error message. */
export function buildTask<Input, Value>(
  given: TaskDefinition<Input, Value>,
  source: string,
): Task<Input, Value> {
  const limits = withDefaults(parseOrExplain(definitionSchema, given, source).limits);
  const definition = given as TaskDefinition;
  const field = <T>(name: string, build: () => T): T => {
    try {
      return build();
    } catch (error) {
      throw new UsageError(`${source}: ${name}: ${messageOf(error)}`);
    }
  };
  const { model, scheduler } = definition;
  const ownScheduler = typeof scheduler !== "object" || "send" in scheduler;
  const specs = {
    model: isModelSpec(model) ? model : undefined,
    scheduler: ownScheduler ? undefined : scheduler,
  };
  parseOrExplain(specsSchema, specs, source);
  const schemaFor = field("schema", () => toSchemaSource(definition));
  const { policy, schema } = definition;
  if (Array.isArray(policy) && schema)
    field("policy", () => checkRulePaths(policy, schemaFor(undefined).shape.keys));
  field("evidence", () => definition.evidence?.map(argumentCheckOf));
  const { providerOptions } = definition;
  const models = [toModel(model, { providerOptions, deadlineMs: limits.deadline })];
  return {
    name: definition.name,
    limits,
    definition: given,
    schemaFor,
    promptFor: field("prompt", () => toPrompt(definition)),
    policy: field("policy", () => toPolicy(policy)),
    scheduler: scheduler && field("scheduler", () => toScheduler(scheduler)),
    offersJobTool: typeof scheduler === "object" && scheduler.offerTool === true,
    models,
    loadModel: () => models[0]!.load(),
  };
}

/** Whether the prompt runs none of the user's code, and so is quick and always the same. */
export function isTemplated({ definition: { system, messages, prompt } }: AnyTask): boolean {
  return [system, messages, prompt].every((part) => typeof part !== "function");
}

/** Throws if a model's key is not in the environment. */
export function checkKey({ models }: AnyTask): void {
  for (const model of models) model.checkKey();
}
