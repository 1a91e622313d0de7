// The body of a request to a server that speaks OpenAI's chat completions.
import { chatMessages } from "./chat-messages.ts";
import type { ModelRequest, ProviderOptions } from "./model.ts";
import { nativeSchema, toolSchema } from "./native-schema.ts";

/** `providerOptions` means here what it means to the AI SDK's provider of the name `compatible`. */
export function chatBody(model: string, request: ModelRequest, options: ProviderOptions): object {
  const { user, reasoningEffort, textVerbosity, strictJsonSchema } = {
    ...options["openai-compatible"],
    ...options.openaiCompatible,
    ...options.compatible,
  };
  const {
    reasoningEffort: _a,
    textVerbosity: _b,
    strictJsonSchema: _c,
    ...verbatim
  } = options.compatible ?? {};
  const { schema, tools, toolChoice, watch } = request;
  const native = schema === undefined ? undefined : nativeSchema(schema, "compatible");
  return {
    model,
    user,
    max_tokens: request.maxOutputTokens,
    temperature: request.temperature,
    top_p: request.topP,
    frequency_penalty: request.frequencyPenalty,
    presence_penalty: request.presencePenalty,
    stop: request.stopSequences,
    seed: request.seed,
    reasoning_effort: reasoningEffort,
    verbosity: textVerbosity,
    response_format: native && {
      type: "json_schema",
      json_schema: {
        name: "answer",
        schema: native.schema,
        strict: strictJsonSchema ?? native.strict,
      },
    },
    ...verbatim,
    messages: chatMessages(request.messages),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        function: { name, description, parameters: toolSchema(parameters) },
      })),
      tool_choice:
        typeof toolChoice === "object" ? { type: "function", function: toolChoice } : toolChoice,
    }),
    ...(watch && { stream: true, stream_options: { include_usage: true } }),
  };
}
