// Request fields that the loop does not read, and that go to the provider. They are listed by name
// because some servers let a field of the body choose another address or key.
import type { ProviderOptions } from "../models/model.ts";
import { invalidRequest } from "./errors.ts";

/** OpenAI's own, each with its name in the AI SDK. */
const OPENAI_OPTIONS = new Map([
  ["reasoning_effort", "reasoningEffort"],
  ["verbosity", "textVerbosity"],
  ["logit_bias", "logitBias"],
  ["service_tier", "serviceTier"],
]);

/** The rest are those of vLLM, llama.cpp, OpenRouter and their like. */
export const PROVIDER_FIELDS = [
  ...OPENAI_OPTIONS.keys(),
  ..."top_k min_p repetition_penalty repeat_penalty chat_template_kwargs reasoning thinking".split(
    " ",
  ),
];

/** Throws for a field that this provider cannot be given. */
export function providerOptionsFor(
  provider: string,
  fields: Record<string, unknown>,
): ProviderOptions {
  const options = Object.entries(fields).map(([param, value]): [string, unknown] => {
    const name = optionName(provider, param);
    if (name) return [name, value];
    const message = `${param} cannot be passed on to the provider ${provider}; leave it out.`;
    throw invalidRequest({ code: "unsupported_parameter", message, param });
  });
  return {
    [provider === "openai-compatible" ? "compatible" : "openai"]: Object.fromEntries(options),
  };
}

function optionName(provider: string, field: string): string | undefined {
  if (provider === "openai" || provider === "azure") return OPENAI_OPTIONS.get(field);
  return provider === "openai-compatible" && PROVIDER_FIELDS.includes(field) ? field : undefined;
}
