// Where providers differ, as data. The files beside this one hold the logic.
import type { FaultCode } from "../contract/faults.ts";
import type { Feature } from "../contract/messages.ts";

/** What a provider's API takes and gives. */
export interface Dialect {
  /** Whose rules a schema must meet to be enforced. */
  schemaRules: "openai" | "anthropic" | "google";
  /** Whether a tool may be marked `strict`. */
  strictTools: boolean;
  /** The keys of `providerOptions` under which its package looks for `strictJsonSchema`. */
  optionKeys: string[];
  /** Its arguments come as values, which look whole and exact once its package writes them out. */
  parsesArguments?: boolean;
  /** Its package throws at a `$ref` that it cannot inline. */
  inlinesReferences?: boolean;
  /** The models that answer 400 to a schema for the reply beside tools. */
  noSchemaBesideTools?: RegExp;
  /** The most output tokens that a model may be asked for without a stream. The first match counts. */
  unstreamedCaps?: [model: RegExp, tokens: number | undefined][];
}

export const COMPATIBLE: Dialect = {
  schemaRules: "openai",
  strictTools: true,
  optionKeys: ["openaiCompatible"],
};

/** Matched against an AI SDK model's provider and class. The first match counts. */
const DIALECTS: [RegExp, Dialect][] = [
  [
    /anthropic/i,
    {
      schemaRules: "anthropic",
      strictTools: true,
      optionKeys: [],
      parsesArguments: true,
      unstreamedCaps: [
        [/claude-(instant|v?2|3-(?!7))/, undefined],
        [/claude-opus-4(-[01]\b|-2025|@)/, 8192],
        [/claude/, 21_333],
      ],
    },
  ],
  [/OpenAICompatible/, COMPATIBLE],
  [
    /google/i,
    {
      schemaRules: "google",
      strictTools: true,
      optionKeys: [],
      parsesArguments: true,
      inlinesReferences: true,
      noSchemaBesideTools: /gemini-[12]\b/,
    },
  ],
  [/groq/i, { ...COMPATIBLE, strictTools: false, optionKeys: ["groq"], noSchemaBesideTools: /./ }],
  [/deepseek/i, { ...COMPATIBLE, strictTools: false, optionKeys: ["deepseek"] }],
  [/azure/i, { ...COMPATIBLE, optionKeys: ["openai", "azure"] }],
  [/openai/i, { ...COMPATIBLE, optionKeys: ["openai"] }],
];

export function dialectOf(description: string): Dialect {
  const known = DIALECTS.find(([pattern]) => pattern.test(description));
  return known?.[1] ?? { ...COMPATIBLE, strictTools: false };
}

/** A provider that is not here finds its own key, unless the task names a variable. */
export const USUAL_KEYS = new Map([
  ["openai", "OPENAI_API_KEY"],
  ["anthropic", "ANTHROPIC_API_KEY"],
  ["google", "GOOGLE_GENERATIVE_AI_API_KEY"],
  ["azure", "AZURE_API_KEY"],
  ["groq", "GROQ_API_KEY"],
  ["deepseek", "DEEPSEEK_API_KEY"],
  ["mistral", "MISTRAL_API_KEY"],
  ["xai", "XAI_API_KEY"],
]);
export const KEY_HEADER = /^(authorization|(x-(goog-)?)?api-key)$/i;
/** Servers that a newcomer takes for providers. */
export const COMPATIBLE_SERVERS =
  /^(ollama|vllm|sglang|llama.?cpp|lm-?studio|litellm|openrouter)$/i;

/** OpenAI's models that take tools only through the Responses API, and those that take nothing elsewhere. */
export const RESPONSES_FOR_TOOLS = /^gpt-(5\.([4-9]|\d\d)|[6-9]|[1-2]\d)/;
export const RESPONSES_ONLY = /^(gpt-[5-9]|o\d|codex).*(-pro|codex|deep-research)\b/;
/** OpenAI's own servers, whose newer models refuse `max_tokens`. */
export const WANTS_MAX_COMPLETION_TOKENS = /^https:\/\/([^/]+\.)?(openai|azure)\.com\//;
/** Only their vendors serve these, so they have a price behind any address. */
export const CLOSED_MODEL =
  /^(?!.*(distill|gguf|:))(gpt-[3-9]|chatgpt-|o[134]\b|claude-|gemini-|grok-[3-9])/i;

/** Finish reasons in lower case, with `_` for `-`, under the name that mendloop gives them. */
export const FINISH_REASONS = {
  stop: "stop stopped end_turn end_of_turn stop_sequence stop_word eos eos_token eot end endoftext complete completed finish finished done normal",
  "tool-calls": "tool_calls tool_call tool_use function_call",
  length:
    "length max_tokens max_output_tokens max_length model_length token_limit model_context_window_exceeded",
  refusal:
    "refusal content_filter content_filtered safety sensitive recitation blocklist prohibited_content spii guardrail_intervened",
  error:
    "error insufficient_system_resource abort aborted cancelled canceled timeout network_error server_error overloaded",
};
/** The AI SDK takes the first for a clean stop, and the second, which is the model's slip, for an outage. */
export const MISREAD_FINISH_REASONS = /^(pause_turn|MALFORMED_FUNCTION_CALL)$/;

/** What an error's words mean, whatever its status. The first match counts. */
export const ERROR_WORDS: [RegExp, FaultCode][] = [
  [
    /(?<!account (has been|was|is) )flagged|moderation|content_filter|content filtering|content management policy|content_policy_violation|ResponsibleAIPolicyViolation|Content Exists Risk|data_inspection_failed/i,
    "content_flagged",
  ],
  [
    /insufficient_quota|credit_balance|credit balance|spend_limit|usage_limit_exceeded|(specified|workspace) API usage limits|"quotaId":"[^"]*PerDay/i,
    "quota_spent",
  ],
  [
    /context_length_exceeded|maximum context length|prompt is too long|exceed_context_size|request too large|exceeds? the (available |model's )?context|input token count.{0,40}exceeds/i,
    "context_overflow",
  ],
  [/API_KEY_INVALID|invalid_api_key|API key (is )?(not valid|expired)/i, "unauthorized"],
  // llama.cpp and Ollama answer 500 to a request that they will never be able to read.
  [
    /failed to parse (tool call arguments|grammar)|vocabulary required for format|schema conversion failed|invalid JSON schema|input is not supported/i,
    "bad_request",
  ],
];
/** The status that an error inside a 200 stands for, where it gives only a type. */
export const STATUS_OF_TYPE: [RegExp, number][] = [
  [/rate_limit|RESOURCE_EXHAUSTED/, 429],
  [/authentication|permission/, 401],
  [/not_found/, 404],
  [/invalid_request|INVALID_ARGUMENT|BadRequest/, 400],
];

/** How an error names a feature of the request. The first that the request had counts. */
export const FEATURE_WORDS: [Feature, RegExp][] = [
  ["chatApi", /v1\/responses|Responses API|not a chat model|chatCompletion operation does not/i],
  ["toolChoice", /tool_?choice|tool choice|forced? tool/i],
  ["stream", /\bstream_options|include_usage|\bstream(ing)?\b(?! (ended|failed|error))/i],
  [
    "strictTools",
    /schema for function|function.?(declarations|parameters|calling_config)|function\W+strict|tools?\W{1,3}\d+\W|strict tool|tool\W+schema/i,
  ],
  [
    "schema",
    /response.?(format|schema|mime)|json.?(schema|mode)|output_(config|format)|text\.format|structured.outputs?|guided|grammar|\bschemas?\b|required for format/i,
  ],
  ["strictTools", /\b(strict|schemas?|grammar)\b/i],
];
/** Words for a feature that a server lacks, and for one that fails only on this schema or beside tools. */
export const LACKS_FEATURE =
  /(not|n't|un) ?(yet |currently )?(support|available|allowed|permitted|enabled|implemented|recognized)|unknown (variant|field|param|name)|must be (one of|verified|')|No endpoints found/i;
export const FAULTS_THE_SCHEMA =
  /invalid (json )?schema|in context=|keyword|features|propert|pattern|enum|too (many|complex|large)|recursi|grammar|\.schema\b/i;
export const FAULTS_THE_TOOLS = /\b(tools?|functions?)\b/i;

/** Where `providerOptions` holds a thinking budget that the provider's package adds to the output cap. */
export const ADDED_OUTPUT = "/anthropic/thinking/budgetTokens";
