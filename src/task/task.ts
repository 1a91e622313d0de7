import { type Limits, withDefaults } from "../contract/limits.ts";
import type { Message } from "../contract/messages.ts";
import type { Rates } from "../contract/pinned.ts";
import { isModelSpec, type Model, type ModelDefinition, toModel } from "../models/callable.ts";
import { toScheduler } from "../schedulers/definition.ts";
import type { Scheduler } from "../schedulers/scheduler.ts";
import { blaming, UsageError } from "../support/errors.ts";
import type { Json } from "../support/json.ts";
import { parseOrExplain } from "../support/parse.ts";
import { type Policy, toPolicy } from "../validation/policy.ts";
import { checkRulePath } from "../validation/rule-paths.ts";
import { type AnySchema, type Schema, toSchema } from "../validation/schema.ts";
import { definitionSchema, specsSchema } from "./definition-schema.ts";
import type { TaskDefinition } from "./definition.ts";
import { argumentCheckOf } from "./evidence-arguments.ts";
import { checkGroundedPaths, textsFor } from "./grounded.ts";
import { toPrompt } from "./prompt.ts";
import { toSchemaSource } from "./schema-source.ts";
import { type ToolAnswer, Toolbox, type ToolDefinition } from "./toolbox.ts";

/** A checked definition with its parts made ready. It lives on the worker. */
export interface Task<Input = unknown, Value = unknown> {
  readonly name: string;
  readonly limits: Limits;
  /** Spread it into `defineTask` to derive another task. */
  readonly definition: TaskDefinition<Input, Value>;
  readonly policy: Policy;
  readonly scheduler?: Scheduler;
  readonly offersJobTool: boolean;
  /** Its model, then its repair model if it has one, then its fallbacks. */
  readonly models: Model[];
  /** Present if its answer is calls to its own tools, or text. */
  readonly toolbox?: Toolbox;
  readonly resolveFrom?: string;
  /** For a gateway, each of whose inputs brings a schema, tools and settings: the task that serves one. */
  forInput?(input: unknown): AnyTask;
  /** Both throw a `UsageError` if the input lacks what they need. */
  promptFor(input: unknown): Promise<Message[]>;
  schemaFor(input: unknown): Schema;
}

/** A task of any input and value. */
// oxlint-disable-next-line no-explicit-any
export type AnyTask = Task<any, any>;

/** A definition with `tools`. Its `schema`, if it has one, is that of an answer in text. */
export type ToolTaskDefinition<Input = unknown, Text = Json> = Omit<
  TaskDefinition<Input, ToolAnswer<Text>>,
  "schema" | "tools"
> & { tools: ToolDefinition[]; schema?: AnySchema<Text> };

export function defineTask<Text = Json, Input = unknown>(
  definition: ToolTaskDefinition<Input, Text>,
): Task<Input, ToolAnswer<Text>>;
export function defineTask<Value = unknown, Input = unknown>(
  definition: TaskDefinition<Input, Value>,
): Task<Input, Value>;
export function defineTask(given: object): AnyTask {
  const definition = given as TaskDefinition;
  return buildTask(definition, `task ${definition?.name ?? ""}`.trim());
}

interface BuildOptions {
  /** The task's folder, from which its provider packages are found. */
  resolveFrom?: string;
  /** Default: a new model for each task. */
  modelFor?: typeof toModel;
}

/** `source` opens each error message. */
export function buildTask<Input, Value>(
  given: TaskDefinition<Input, Value>,
  source: string,
  { resolveFrom, modelFor = toModel }: BuildOptions = {},
): Task<Input, Value> {
  const limits = withDefaults(parseOrExplain(definitionSchema, given, source).limits);
  const definition = given as TaskDefinition;
  const field = <T>(name: string, build: () => T) => blaming(`${source}: ${name}`, build);

  const { model, repairModel, scheduler, providerOptions, policy, grounded = [] } = definition;
  const spares = [definition.fallback ?? []].flat();
  const specOf = (each?: ModelDefinition) => (each && isModelSpec(each) ? each : undefined);
  const ownScheduler = typeof scheduler !== "object" || "send" in scheduler;
  const specs = {
    model: specOf(model),
    repairModel: specOf(repairModel),
    fallback: spares.filter(specOf),
    scheduler: ownScheduler ? undefined : scheduler,
  };
  parseOrExplain(specsSchema, specs, source);
  const models = [model, ...(repairModel ? [repairModel] : []), ...spares].map((each) =>
    modelFor(each, { providerOptions, deadlineMs: limits.deadline, resolveFrom }),
  );

  const toolbox = field("tools", () => toolboxOf(definition));
  const schemaFor = toolbox
    ? () => toolbox.schema
    : field("schema", () => toSchemaSource(definition));
  if (definition.schema || toolbox) {
    const { json } = schemaFor(undefined);
    for (const { path = "" } of Array.isArray(policy) ? policy : [])
      field("policy", () => checkRulePath(path, toolbox?.describeAnswer() ?? json));
    if (!toolbox) field("grounded", () => checkGroundedPaths(grounded, json));
  }
  field("evidence", () => definition.evidence?.map(argumentCheckOf));
  const prompt = field("prompt", () => toPrompt(definition));
  return {
    name: definition.name,
    limits,
    definition: given,
    models,
    toolbox,
    schemaFor,
    async promptFor(input) {
      for (const rule of grounded) textsFor(rule, input);
      return prompt(input);
    },
    policy: field("policy", () => toPolicy(policy)),
    scheduler: scheduler && field("scheduler", () => toScheduler(scheduler)),
    offersJobTool: typeof scheduler === "object" && scheduler.offerTool === true,
    resolveFrom,
  };
}

function toolboxOf(definition: TaskDefinition): Toolbox | undefined {
  const { tools, toolChoice, schema, jsonSchema, scheduler } = definition;
  if (!tools && toolChoice) throw new UsageError("is missing, but toolChoice needs it");
  if (!tools) return undefined;
  const rivals = ["schemaFrom", "answerTool", "evidence"] as const;
  const offersJobTool = typeof scheduler === "object" && scheduler.offerTool;
  const rival = offersJobTool ? "offerTool" : rivals.find((name) => definition[name] !== undefined);
  if (rival) throw new UsageError(`give tools or ${rival}, not both`);
  return new Toolbox(definition, schema === undefined ? undefined : toSchema(schema, jsonSchema));
}

/** Whether the prompt runs none of the user's code, and so is quick and always the same. */
export function isTemplated({ definition: { system, messages, prompt } }: AnyTask): boolean {
  return [system, messages, prompt].every((part) => typeof part !== "function");
}

/** Rejects if every run would fail: a key is not set, or a price is unknown under a limit on cost. */
export async function requireRunnable(task: AnyTask): Promise<void> {
  for (const model of task.models) model.checkKey();
  // A gateway's models, and so their prices, depend on its requests.
  if (task.limits.maxCost !== undefined && !task.forInput) await ratesOf(task);
}

/** The most that each of its models may charge. It throws a `UsageError` where that is unknown. */
export function ratesOf({ models }: AnyTask): Promise<Rates[]> {
  return Promise.all(
    models.map(async (model) => {
      const rates = await model.rates();
      if (rates) return rates;
      throw new UsageError(
        `a limit on cost needs a price, and none is known for the model "${model.name}"; give it a price: {input, output} in dollars per million tokens`,
      );
    }),
  );
}
