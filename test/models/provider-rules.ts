// A mock for each provider that answers 400 to a request that breaks its documented rules.
import { model } from "../helpers/fixtures.ts";

export const KEYS = {
  OPENAI_API_KEY: "openai-key",
  ANTHROPIC_API_KEY: "anthropic-key",
  GOOGLE_GENERATIVE_AI_API_KEY: "google-key",
  AZURE_API_KEY: "azure-key",
  GROQ_API_KEY: "groq-key",
  DEEPSEEK_API_KEY: "deepseek-key",
};

function* partsOf(schema) {
  if (!schema) return;
  yield schema;
  const { properties = {}, items, anyOf = [] } = schema;
  for (const part of [...Object.values(properties), items, ...anyOf]) yield* partsOf(part);
}

function* openAiSchema({ schema, parameters = schema, strict }) {
  if (parameters.type !== "object") yield "the root must be an object";
  for (const part of partsOf(parameters)) {
    if ([part.type].flat().includes(null)) yield "null is not a type";
    if (!strict) continue;
    if (!part.type && !part.anyOf) yield "a schema must have a type";
    if (part.enum?.some((value) => /["\n]/.test(value))) yield "not allowed in string literals";
    if (part.type !== "object") continue;
    if (part.additionalProperties !== false) yield "additionalProperties must be false";
    if (Object.keys(part.properties).some((key) => !part.required?.includes(key)))
      yield "every field must be required";
  }
}

function* chat({ messages, response_format: format, tools = [], stream, stream_options }) {
  if (format?.json_schema) yield* openAiSchema(format.json_schema);
  for (const tool of tools) yield* openAiSchema(tool.function);
  if (stream_options && !stream) yield "options are only for streams";
  for (const [index, { tool_calls: calls }] of messages.entries())
    if (calls && messages[index + 1]?.tool_call_id !== calls[0].id) yield "a call has no result";
}

function* openAi({ url, body }) {
  if (!url.includes("/responses")) {
    if (body.tools && body.model === "gpt-5.6") yield "To use function tools, use /v1/responses";
    if (body.max_tokens && body.model === "gpt-5.6") yield "use max_completion_tokens";
    return yield* chat(body);
  }
  if (body.store !== false) yield "this organisation stores nothing";
  if (body.text?.format?.schema) yield* openAiSchema(body.text.format);
  for (const tool of body.tools ?? []) yield* openAiSchema({ strict: true, ...tool });
}

const RULES = {
  *openai(request) {
    if (request.headers.authorization !== "Bearer openai-key") yield "wrong key";
    yield* openAi(request);
  },
  *azure(request) {
    if (request.headers["api-key"] !== "azure-key") yield "wrong key";
    if (!/^\/openai\/[^?]+\?api-version=[\w-]+$/.test(request.url)) yield "no api-version";
    yield* openAi(request);
  },
  *anthropic({ headers, body }) {
    if (headers["x-api-key"] !== "anthropic-key") yield "wrong key";
    if (!body.stream && body.max_tokens > 21_333) yield "too long to answer in one piece";
    const strict = (body.tools ?? []).filter((tool) => tool.strict);
    const schemas = [body.output_config?.format?.schema, ...strict.map((t) => t.input_schema)];
    const parts = schemas.flatMap((schema) => [...partsOf(schema)]);
    if (parts.filter(({ anyOf, type }) => anyOf || Array.isArray(type)).length > 16)
      yield "too many unions";
    for (const part of parts) {
      if ("minimum" in part || "maxLength" in part) yield "bounds are refused";
      if (part.enum && typeof part.type !== "string") yield "an enum needs one type";
      if (part.type === "object" && part.additionalProperties !== false) yield "an open object";
    }
  },
  *google({ headers, body }) {
    if (headers["x-goog-api-key"] !== "google-key") yield "wrong key";
    const { responseSchema, responseMimeType } = body.generationConfig;
    if (body.tools && responseMimeType) yield "tools cannot go with a JSON reply";
    for (const part of partsOf(responseSchema)) {
      if ("additionalProperties" in part || Array.isArray(part.type)) yield "an unknown field";
      if (part.type === "object" && !part.properties) yield "properties should be non-empty";
      if (part.enum?.some((value) => typeof value !== "string")) yield "an enum takes strings";
    }
  },
  *groq({ headers, body }) {
    if (headers.authorization !== "Bearer groq-key") yield "wrong key";
    if (body.tools && body.response_format) yield "tools cannot go with a JSON reply";
    yield* chat(body);
  },
  *deepseek({ headers, body }) {
    if (headers.authorization !== "Bearer deepseek-key") yield "wrong key";
    if (body.response_format?.json_schema) yield "this type is unavailable";
    yield* chat(body);
  },
  *"openai-compatible"({ headers, body }) {
    if (headers.authorization) yield "a key that nobody named";
    yield* chat(body);
  },
};

const NAMES = {
  openai: "gpt-5.6",
  azure: "gpt-5.6",
  anthropic: "claude-sonnet-4-5",
  google: "gemini-2.5-flash",
  groq: "openai/gpt-oss-120b",
  deepseek: "deepseek-chat",
  "openai-compatible": "mock",
};

export const PROVIDERS = Object.keys(RULES);

/** Gives `answer` to every request that keeps the rules. */
export async function providerServer(provider, answer) {
  const broken = [];
  const server = await model((request) => {
    broken.push(...RULES[provider](request));
    return broken.length > 0 ? { http: 400, body: { error: { message: broken.join() } } } : answer;
  });
  const baseUrl =
    provider === "azure" ? `${server.origin}/openai?api-version=2024-10-21` : server.baseUrl;
  return { ...server, model: { provider, name: NAMES[provider], baseUrl } };
}
