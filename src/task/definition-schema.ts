import { z } from "zod";
import { someLimitsSchema } from "../contract/limits.ts";
import { REPAIR_STRATEGIES } from "../contract/pinned.ts";
import { modelSpecSchema } from "../models/providers.ts";
import { schedulerSpecSchema } from "../schedulers/definition.ts";
import { functionSchema, pointerSchema } from "../support/fields.ts";
import { WHOLE_FIELD } from "./fields.ts";

const MAX_FALLBACKS = 5;

const text = z.string().min(1);
const toolName = z.string().regex(/^[\w-]{1,64}$/, "use up to 64 letters, digits, _ and -");
const jsonSchema = z.union(
  [z.record(z.string(), z.unknown()), z.boolean()],
  "expected a JSON Schema",
);
const placeholder = z
  .string()
  .regex(WHOLE_FIELD, "expected a list, or one {{input.field}} that holds it");
/** Its entries are checked with the prompt, as they may be in either of two forms. */
const messages = z.union([z.array(z.record(z.string(), z.unknown())).min(1), placeholder]);
const tool = z.strictObject({
  name: toolName,
  description: z.string().optional(),
  parameters: jsonSchema.optional(),
});
const rule = z.strictObject({
  code: text,
  path: pointerSchema.optional(),
  allow: jsonSchema,
  hint: text.optional(),
});
const anyModel = z.custom(
  (model) => model instanceof Object,
  "expected {provider, name}, an AI SDK model or a function",
);
const anySchema = z.custom(
  (schema) => schema instanceof Object || typeof schema === "boolean",
  "expected a schema",
);
const orFunction = (schema: z.ZodType, what: string) =>
  z.union([schema, functionSchema], `expected ${what} or a function`).optional();

export const planSchema = z.strictObject({
  /** A folder of a git repository. */
  root: text,
  /** Globs of the paths that a plan may change. Those of the input narrow them. */
  scope: z.union([z.array(text).min(1), placeholder]),
  /** Globs of the paths that a plan may not name or read. */
  forbidden: z.array(text).optional(),
  /** The criteria that a plan must give a check for. Those of the input add to them. */
  acceptance: z.union([z.array(text), placeholder]).optional(),
});

/** A task as YAML or JSON can give it. */
export const taskFileSchema = z.strictObject({
  $schema: z.string().optional(),
  name: z.string().min(1).max(100),
  version: z.union([text, z.number()], "expected a number or text").optional(),
  model: modelSpecSchema,
  repairModel: modelSpecSchema.optional(),
  fallback: z.union([modelSpecSchema, z.array(modelSpecSchema).max(MAX_FALLBACKS)]).optional(),
  prompt: text.optional(),
  system: text.optional(),
  messages: messages.optional(),
  schema: z.union([jsonSchema, text], "expected a JSON Schema, or the path of one").optional(),
  schemaFrom: text.optional(),
  plan: planSchema.optional(),
  policy: z.array(rule).optional(),
  grounded: z.array(z.strictObject({ path: pointerSchema, in: text.optional() })).optional(),
  answerTool: toolName.optional(),
  tools: z.array(tool).optional(),
  toolChoice: z
    .union([z.enum(["auto", "none", "required"]), z.strictObject({ name: toolName })])
    .optional(),
  parallelToolCalls: z.boolean().optional(),
  limits: someLimitsSchema.optional(),
  scheduler: schedulerSpecSchema.optional(),
  repair: z.enum(REPAIR_STRATEGIES).optional(),
  stream: z.boolean().optional(),
  structuredOutput: z.boolean().optional(),
  maxOutputTokens: z.int().min(1).optional(),
  temperature: z.number().min(0).optional(),
  topP: z.number().min(0).max(1).optional(),
  topK: z.int().min(0).optional(),
  seed: z.int().optional(),
  presencePenalty: z.number().optional(),
  frequencyPenalty: z.number().optional(),
  stopSequences: z.array(text).optional(),
  providerOptions: z.record(z.string(), z.record(z.string(), z.unknown())).optional(),
});

/** A task as TypeScript can give it. Its model and scheduler are checked by what they turn out to be. */
export const definitionSchema = taskFileSchema.omit({ $schema: true, plan: true }).extend({
  model: anyModel,
  repairModel: anyModel.optional(),
  fallback: anyModel.optional(),
  prompt: orFunction(text, "text"),
  system: orFunction(text, "text"),
  messages: orFunction(messages, "a list of messages"),
  schema: anySchema.optional(),
  tools: z.array(tool.extend({ parameters: anySchema.optional() })).optional(),
  narrow: functionSchema.optional(),
  goesOnElsewhere: z.boolean().optional(),
  promptVaries: z.boolean().optional(),
  jsonSchema: jsonSchema.optional(),
  policy: orFunction(
    z.array(rule.extend({ allow: z.union([jsonSchema, functionSchema]) })),
    "a list of rules",
  ),
  checks: z.array(functionSchema).optional(),
  evidence: z
    .array(
      z.strictObject({
        name: toolName,
        description: text,
        parameters: jsonSchema.optional(),
        offeredFor: z.array(text).min(1),
        offeredFirst: z.boolean().optional(),
        run: functionSchema,
      }),
    )
    .optional(),
  scheduler: z
    .custom(
      (scheduler) => scheduler instanceof Object,
      "expected {type, ...}, {send} or a function",
    )
    .optional(),
});

/** The parts of a TypeScript definition that turn out to be written as in a file. */
export const specsSchema = taskFileSchema
  .pick({ model: true, repairModel: true, fallback: true, scheduler: true })
  .partial();
