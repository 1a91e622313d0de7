// A request as the AI SDK's providers take it.
import type {
  JSONSchema7,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
} from "@ai-sdk/provider";
import type { Message, Part } from "../contract/messages.ts";
import { idempotencyHeader } from "../support/http.ts";
import { isText } from "../support/media-types.ts";
import { attachmentOf } from "./attachments.ts";
import { argumentsOf, textIn } from "./chat-messages.ts";
import { grammarsFor } from "./grammars.ts";
import type { CallContext, ModelRequest, ProviderOptions } from "./model.ts";
import type { Dialect } from "./quirks.ts";

interface Target {
  model: { provider: string; modelId: string; specificationVersion: string };
  dialect: Dialect;
  providerOptions: ProviderOptions;
}

export function callOptions(
  target: Target,
  request: ModelRequest,
  context: CallContext,
): LanguageModelV3CallOptions {
  const { model, dialect } = target;
  const { toolChoice, watch } = request;
  const { answer: native, tools } = grammarsFor(request, dialect, model.modelId, context);
  const caps = watch ? undefined : dialect.unstreamedCaps;
  return {
    maxOutputTokens:
      request.maxOutputTokens ?? caps?.find(([models]) => models.test(model.modelId))?.[1],
    temperature: request.temperature,
    topP: request.topP,
    topK: request.topK,
    seed: request.seed,
    presencePenalty: request.presencePenalty,
    frequencyPenalty: request.frequencyPenalty,
    stopSequences: request.stopSequences,
    prompt: request.messages.map((each) => promptMessage(each, model.specificationVersion)),
    responseFormat: native && {
      type: "json",
      name: "answer",
      schema: native.schema as JSONSchema7,
    },
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters, strict }) => ({
        type: "function",
        name,
        description,
        inputSchema: parameters as JSONSchema7,
        // Told nothing, the Responses API makes every optional field required.
        strict: strict || (usesResponses(target) ? false : undefined),
      })),
      toolChoice:
        typeof toolChoice === "object"
          ? { type: "tool", toolName: toolChoice.name }
          : toolChoice && { type: toolChoice },
    }),
    providerOptions: withDefaults(target, native?.strict ?? false),
    headers: idempotencyHeader(request.key),
  };
}

const usesResponses = ({ model, dialect }: Target) =>
  dialect.optionKeys.includes("openai") && model.provider.endsWith(".responses");

/** The packages ask for strict mode whatever the schema, and OpenAI stores a response, unless told not to. */
function withDefaults(target: Target, strictJsonSchema: boolean) {
  const options = { ...target.providerOptions };
  let merged: object = { strictJsonSchema, ...(usesResponses(target) && { store: false }) };
  // Azure's package reads only the last of its keys that is present.
  for (const key of target.dialect.optionKeys)
    merged = options[key] = { ...merged, ...options[key] };
  return options as LanguageModelV3CallOptions["providerOptions"];
}

function promptMessage({ role, content }: Message, version: string): LanguageModelV3Message {
  const parts: Part[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  if (role !== "system")
    return {
      role,
      content: parts.map((part) => promptPart(part, version)),
    } as LanguageModelV3Message;
  const { providerOptions } = parts.at(-1) ?? {};
  return { role, content: textIn(parts, "text"), providerOptions } as LanguageModelV3Message;
}

function promptPart(part: Part, version: string): object {
  if (part.type === "tool-call") return { ...part, input: argumentsOf(part.input) };
  if (part.type !== "image" && part.type !== "file") return part;
  const { providerOptions } = part;
  const { data, mediaType, filename } = attachmentOf(part);
  // Several providers take no text file, and every one takes text.
  if (isText(mediaType) && typeof data === "string")
    return { type: "text", text: Buffer.from(data, "base64").toString(), providerOptions };
  const tagged = data instanceof URL ? { type: "url", url: data } : { type: "data", data };
  const bare = version === "v2" || version === "v3";
  return { type: "file", data: bare ? data : tagged, mediaType, filename, providerOptions };
}
