// Every field of a chat completion request, and what the gateway does with it.
import { z } from "zod";
import { requestSchema } from "../contract/request.ts";
import { isObject } from "../support/json.ts";
import { parseOrExplain } from "../support/parse.ts";
import { quote } from "../support/text.ts";
import { invalidRequest, reading } from "./errors.ts";
import { PROVIDER_FIELDS } from "./provider-fields.ts";

const object = z.record(z.string(), z.unknown());
const namedFunction = z.object({
  type: z.literal("function"),
  function: z.object({ name: z.string() }),
});
const tool = z.object({
  type: z.literal("function"),
  function: z.object({
    name: z.string(),
    description: z.string().nullish(),
    parameters: object.nullish(),
  }),
});
const allowedTools = z.object({
  type: z.literal("allowed_tools"),
  allowed_tools: z.object({ mode: z.enum(["auto", "required"]), tools: z.array(namedFunction) }),
});
const responseFormat = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.enum(["text", "json_object"]) }),
    z.object({
      type: z.literal("json_schema"),
      json_schema: z.object({ description: z.string().nullish(), schema: object }),
    }),
  ],
  "use one of text, json_object, json_schema",
);

const HONOURED = {
  model: z.string().min(1).max(300),
  /** They are checked as a task's are. */
  messages: z.array(z.unknown()).min(1),
  response_format: responseFormat,
  tools: z.array(tool),
  tool_choice: z.union(
    [z.enum(["auto", "none", "required"]), namedFunction, allowedTools],
    'use auto, none, required or {"type": "function", "function": {"name": ...}}',
  ),
  parallel_tool_calls: z.boolean(),
  temperature: z.number().min(0),
  top_p: z.number().min(0).max(1),
  seed: z.int(),
  presence_penalty: z.number(),
  frequency_penalty: z.number(),
  stop: z.union([z.string(), z.array(z.string())], "expected text, or a list of texts"),
  max_tokens: z.int().min(1),
  max_completion_tokens: z.int().min(1),
  stream: z.boolean(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }),
  mendloop: requestSchema.pick({ draft: true, draftErrors: true }),
};

/** Labels and hints, which cannot change an answer. */
const IGNORED = `user safety_identifier metadata store prediction prompt_cache_key
  prompt_cache_retention prompt_cache_options`.split(/\s+/);

const NO_LOGPROBS = "a repaired answer has no one sequence of tokens";

/** Why each cannot be honoured, and the one value that asks for nothing. */
const REFUSED: Record<string, { because: string; unless?: unknown }> = {
  n: { because: "a run gives one answer; send a request for each", unless: 1 },
  logprobs: { because: NO_LOGPROBS, unless: false },
  top_logprobs: { because: NO_LOGPROBS, unless: 0 },
  modalities: { because: "the answer is always text", unless: ["text"] },
  audio: { because: "the answer is always text" },
  functions: { because: "it is the old form of tools; use tools" },
  function_call: { because: "it is the old form of tool_choice; use tool_choice" },
  web_search_options: { because: "the gateway runs no tool" },
};

export type ChatFields = { [Name in keyof typeof HONOURED]?: z.output<(typeof HONOURED)[Name]> } & {
  /** The fields that only the provider reads. */
  passedOn?: Record<string, unknown>;
};

/** A field that is `null` counts as absent. An unknown one is refused, as it may matter. */
export function readChatFields(body: unknown): ChatFields {
  if (!isObject(body))
    throw invalidRequest({ code: "invalid_json", message: "The body must be a JSON object." });
  const fields: ChatFields = {};
  for (const [name, value] of Object.entries(body)) {
    if (value === null || IGNORED.includes(name)) continue;
    if (Object.hasOwn(HONOURED, name)) {
      const schema: z.ZodType = HONOURED[name as keyof typeof HONOURED];
      Object.assign(fields, { [name]: reading(name, () => parseOrExplain(schema, value, name)) });
    } else if (PROVIDER_FIELDS.includes(name)) (fields.passedOn ??= {})[name] = value;
    else refuseUnlessIdle(name, value);
  }
  return fields;
}

function refuseUnlessIdle(param: string, value: unknown): void {
  if (!Object.hasOwn(REFUSED, param)) {
    const message = `The gateway does not know the field ${quote(param)}; leave it out.`;
    throw invalidRequest({ code: "unknown_parameter", message, param });
  }
  const { because, unless } = REFUSED[param]!;
  if (JSON.stringify(value) === JSON.stringify(unless)) return;
  const message = `${param}: ${quote(value)} cannot be honoured, as ${because}.`;
  throw invalidRequest({ code: "unsupported_parameter", message, param });
}
