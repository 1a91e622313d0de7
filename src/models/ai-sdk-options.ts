// A request as the AI SDK's providers take it.
import type {
  JSONSchema7,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
} from "@ai-sdk/provider";
import type { Message, Part } from "../contract/messages.ts";
import { idempotencyHeader } from "../support/http.ts";
import { attachmentOf } from "./attachments.ts";
import { argumentsOf, textIn } from "./chat-messages.ts";
import type { ModelRequest, ProviderOptions } from "./model.ts";
import { nativeSchema, toolSchema } from "./native-schema.ts";

export function callOptions(
  provider: string,
  request: ModelRequest,
  providerOptions: ProviderOptions,
): LanguageModelV3CallOptions {
  const { schema, tools, toolChoice } = request;
  const vendor = provider.split(".")[0]!;
  const native = schema === undefined ? undefined : nativeSchema(schema, vendor);
  const optionsKey = vendor === "openai" || vendor === "azure" ? "openai" : "openaiCompatible";
  return {
    maxOutputTokens: request.maxOutputTokens,
    temperature: request.temperature,
    topP: request.topP,
    topK: request.topK,
    seed: request.seed,
    presencePenalty: request.presencePenalty,
    frequencyPenalty: request.frequencyPenalty,
    stopSequences: request.stopSequences,
    prompt: request.messages.map(promptMessage),
    responseFormat: native && {
      type: "json",
      name: "answer",
      schema: native.schema as JSONSchema7,
    },
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        name,
        description,
        inputSchema: toolSchema(parameters) as JSONSchema7,
      })),
      toolChoice:
        typeof toolChoice === "object"
          ? { type: "tool", toolName: toolChoice.name }
          : toolChoice && { type: toolChoice },
    }),
    providerOptions: {
      ...providerOptions,
      [optionsKey]: { strictJsonSchema: native?.strict ?? false, ...providerOptions[optionsKey] },
    } as LanguageModelV3CallOptions["providerOptions"],
    headers: idempotencyHeader(request.key),
  };
}

function promptMessage({ role, content }: Message): LanguageModelV3Message {
  const parts: Part[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  if (role !== "system") return { role, content: parts.map(promptPart) } as LanguageModelV3Message;
  const { providerOptions } = parts.at(-1) ?? {};
  return { role, content: textIn(parts, "text"), providerOptions } as LanguageModelV3Message;
}

function promptPart(part: Part): object {
  if (part.type === "tool-call") return { ...part, input: argumentsOf(part.input) };
  if (part.type !== "image" && part.type !== "file") return part;
  return { type: "file", ...attachmentOf(part), providerOptions: part.providerOptions };
}
