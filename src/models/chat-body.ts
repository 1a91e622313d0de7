// The body of a request to a server that speaks OpenAI's chat completions.
import { chatMessages } from "./chat-messages.ts";
import { grammarsFor } from "./grammars.ts";
import type { CallContext, ModelRequest, ProviderOptions } from "./model.ts";
import { COMPATIBLE, WANTS_MAX_COMPLETION_TOKENS } from "./quirks.ts";

interface Target {
  name: string;
  url: URL;
  /** They mean here what they mean to the AI SDK's provider of the name `compatible`. */
  providerOptions: ProviderOptions;
}

export function chatBody(
  { name: model, url, providerOptions: options }: Target,
  request: ModelRequest,
  context: CallContext,
): object {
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
  const { toolChoice, watch } = request;
  // llama.cpp ignores a choice that names a tool. Offering only that tool, and requiring one, means the same.
  const named = typeof toolChoice === "object" ? toolChoice.name : undefined;
  const offered = request.tools.filter(({ name }) => name === (named ?? name));
  const { answer: native, tools } = grammarsFor(
    { ...request, tools: offered },
    COMPATIBLE,
    model,
    context,
  );
  if (request.topK !== undefined)
    context.dropped("topK", "if the server takes it, set providerOptions.compatible.top_k");
  const cap = WANTS_MAX_COMPLETION_TOKENS.test(url.href) ? "max_completion_tokens" : "max_tokens";
  return {
    model,
    user,
    [cap]: request.maxOutputTokens,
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
      tools: tools.map(({ strict, ...tool }) => ({
        type: "function",
        function: { ...tool, strict: strict || undefined },
      })),
      tool_choice: named === undefined ? toolChoice : "required",
    }),
    ...(watch && { stream: true, stream_options: { include_usage: true } }),
  };
}
