import { z } from "zod";
import { UsageError } from "../support/errors.ts";
import { envNameSchema, urlSchema } from "../support/fields.ts";
import { fetchFor } from "../support/long-fetch.ts";
import type { AiSdkModel } from "./ai-sdk.ts";

export const modelSpecSchema = z
  .strictObject({
    provider: z.enum(["openai", "anthropic", "openai-compatible"]),
    name: z.string().min(1),
    /** Required for `openai-compatible`. */
    baseUrl: urlSchema.optional(),
    /** The name of the variable that holds the key. Default: the provider's usual one, or none. */
    apiKeyEnv: envNameSchema.optional(),
  })
  .refine(({ provider, baseUrl }) => provider !== "openai-compatible" || baseUrl, {
    path: ["baseUrl"],
    error: "is missing; give the server's address, such as http://127.0.0.1:11434/v1",
  });

export type ModelSpec = z.infer<typeof modelSpecSchema>;

const USUAL_KEYS = {
  openai: "OPENAI_API_KEY",
  anthropic: "ANTHROPIC_API_KEY",
  "openai-compatible": undefined,
};

export function keyVariableOf({ provider, apiKeyEnv }: ModelSpec): string | undefined {
  return apiKeyEnv ?? USUAL_KEYS[provider];
}

export function apiKeyOf(spec: ModelSpec): string | undefined {
  const name = keyVariableOf(spec);
  const key = name && process.env[name]?.trim();
  if (name && !key)
    throw new UsageError(`model.apiKeyEnv: the variable ${name} is not set; export the key in it`);
  return key;
}

/** Loads only the provider that is asked for. */
export async function providerModel(spec: ModelSpec, deadlineMs: number): Promise<AiSdkModel> {
  const settings = { baseURL: spec.baseUrl, apiKey: apiKeyOf(spec), fetch: fetchFor(deadlineMs) };
  switch (spec.provider) {
    case "openai": {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return createOpenAI(settings).chat(spec.name);
    }
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return createAnthropic(settings)(spec.name);
    }
    case "openai-compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      const server = {
        ...settings,
        baseURL: spec.baseUrl!,
        name: "compatible",
        supportsStructuredOutputs: true,
      };
      return createOpenAICompatible(server)(spec.name);
    }
  }
}
