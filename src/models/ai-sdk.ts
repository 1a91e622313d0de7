import type {
  JSONSchema7,
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
} from "@ai-sdk/provider";
import { idempotencyHeader } from "../support/http.ts";
import type { ModelFunction, ModelReply, ModelRequest } from "./model.ts";
import { nativeSchema, toolSchema } from "./native-schema.ts";

/** Any language model of an AI SDK provider, of specification v2 or later. */
export interface AiSdkModel {
  readonly specificationVersion: string;
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
}

export type ProviderOptions = LanguageModelV3CallOptions["providerOptions"];

/** Calls the provider directly, below the AI SDK's retries: one call is one request. */
export function fromAiSdk(model: AiSdkModel, providerOptions: ProviderOptions = {}): ModelFunction {
  return async (request) =>
    replyOf(
      await (model as LanguageModelV3).doGenerate(callOptions(model, request, providerOptions)),
      model.provider,
    );
}

function callOptions(
  { provider }: AiSdkModel,
  {
    messages,
    schema,
    tools,
    key,
    signal,
    attempt: _attempt,
    input: _input,
    watch: _watch,
    toolChoice,
    ...settings
  }: ModelRequest,
  providerOptions: NonNullable<ProviderOptions>,
): LanguageModelV3CallOptions {
  const vendor = provider.split(".")[0]!;
  const native = schema === undefined ? undefined : nativeSchema(schema, vendor);
  const optionsKey = vendor === "openai" || vendor === "azure" ? "openai" : "openaiCompatible";
  return {
    ...settings,
    prompt: messages.map(({ role, content }) =>
      role === "system" ? { role, content } : { role, content: [{ type: "text", text: content }] },
    ) as LanguageModelV3CallOptions["prompt"],
    toolChoice:
      typeof toolChoice === "object"
        ? { type: "tool", toolName: toolChoice.name }
        : toolChoice && { type: toolChoice },
    responseFormat: native && {
      type: "json",
      name: "answer",
      schema: native.schema as JSONSchema7,
    },
    tools:
      tools.length === 0
        ? undefined
        : tools.map(({ name, description, parameters }) => ({
            type: "function",
            name,
            description,
            inputSchema: toolSchema(parameters) as JSONSchema7,
          })),
    providerOptions: {
      ...providerOptions,
      [optionsKey]: { strictJsonSchema: native?.strict ?? false, ...providerOptions[optionsKey] },
    },
    headers: idempotencyHeader(key),
    abortSignal: signal,
  };
}

function replyOf(
  { content, finishReason, usage, response }: LanguageModelV3GenerateResult,
  provider: string,
): ModelReply {
  const textOf = (type: "text" | "reasoning") =>
    content.flatMap((part) => (part.type === type ? [part.text] : [])).join("");
  // Specification v2 gives the finish reason and the token counts bare.
  const total = (count: number | { total?: number } | undefined) =>
    typeof count === "object" ? count.total : count;
  const [inputTokens, outputTokens] = [total(usage.inputTokens), total(usage.outputTokens)];
  const reply = {
    reasoning: textOf("reasoning"),
    finishReason: typeof finishReason === "string" ? finishReason : finishReason.unified,
    // Providers write 0 for counts that a server left out.
    usage: inputTokens || outputTokens ? { inputTokens, outputTokens } : undefined,
  };
  // Anthropic's arguments come as values, which its provider writes out again, at times as the text.
  const blocks =
    provider.includes("anthropic") && (response?.body as AnthropicBody | undefined)?.content;
  const uses = (blocks || [])
    .filter(({ type }) => type === "tool_use")
    .map(({ name, input }) => ({ name, arguments: input }));
  const calls = content.flatMap((part) =>
    part.type === "tool-call" && !part.providerExecuted
      ? [{ name: part.toolName, arguments: part.input }]
      : [],
  );
  return { ...reply, text: textOf("text"), toolCalls: uses.length > 0 ? uses : calls };
}

interface AnthropicBody {
  content?: { type: string; name: string; input: unknown }[];
}
