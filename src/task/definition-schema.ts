import { z } from "zod";
import { someLimitsSchema } from "../contract/limits.ts";
import { REPAIR_STRATEGIES } from "../contract/pinned.ts";
import { modelSpecSchema } from "../models/providers.ts";
import { schedulerSpecSchema } from "../schedulers/definition.ts";
import { functionSchema, pointerSchema } from "../support/fields.ts";

const text = z.string().min(1);
const toolName = z.string().regex(/^[\w-]{1,64}$/, "use up to 64 letters, digits, _ and -");
const jsonSchema = z.union(
  [z.record(z.string(), z.unknown()), z.boolean()],
  "expected a JSON Schema",
);
const messages = z
  .array(z.strictObject({ role: z.enum(["system", "user", "assistant"]), content: text }))
  .min(1);
const rule = z.strictObject({
  code: text,
  path: pointerSchema.optional(),
  allow: jsonSchema,
  hint: text.optional(),
});
const orFunction = (schema: z.ZodType, what: string) =>
  z.union([schema, functionSchema], `expected ${what} or a function`).optional();

export const planSchema = z.strictObject({
  /** A folder of a git repository. */
  root: text,
  /** Globs of the paths that a plan may change. */
  scope: z.array(text).min(1),
  /** Globs of the paths that a plan may not name or read. */
  forbidden: z.array(text).optional(),
  /** The criteria that a plan must give a check for. */
  acceptance: z.array(text).optional(),
});

/** A task as YAML or JSON can give it. */
export const taskFileSchema = z.strictObject({
  $schema: z.string().optional(),
  name: z.string().min(1).max(100),
  version: z.union([text, z.number()], "expected a number or text").optional(),
  model: modelSpecSchema,
  prompt: text.optional(),
  system: text.optional(),
  messages: messages.optional(),
  schema: z.union([jsonSchema, text], "expected a JSON Schema, or the path of one").optional(),
  schemaFrom: text.optional(),
  plan: planSchema.optional(),
  policy: z.array(rule).optional(),
  answerTool: toolName.optional(),
  limits: someLimitsSchema.optional(),
  scheduler: schedulerSpecSchema.optional(),
  repair: z.enum(REPAIR_STRATEGIES).optional(),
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
  model: z.custom(
    (model) => model instanceof Object,
    "expected {provider, name}, an AI SDK model or a function",
  ),
  prompt: orFunction(text, "text"),
  system: orFunction(text, "text"),
  messages: orFunction(messages, "a list of messages"),
  schema: z
    .custom(
      (schema) => schema instanceof Object || typeof schema === "boolean",
      "expected a schema",
    )
    .optional(),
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
export const specsSchema = taskFileSchema.pick({ model: true, scheduler: true }).partial();
