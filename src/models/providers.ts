import { z } from "zod";
import { UsageError } from "../support/errors.ts";
import { envNameSchema, urlSchema } from "../support/fields.ts";
import { aiSdkClient } from "./ai-sdk.ts";
import { chatClient } from "./chat-client.ts";
import type { Client, ProviderOptions } from "./model.ts";
import { providerFetch } from "./redirects.ts";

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
export async function providerClient(
  spec: ModelSpec,
  deadlineMs: number,
  providerOptions: ProviderOptions,
): Promise<Client> {
  const apiKey = apiKeyOf(spec);
  const settings = { baseURL: spec.baseUrl, apiKey, fetch: providerFetch("", deadlineMs) };
  switch (spec.provider) {
    case "openai": {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return aiSdkClient(createOpenAI(settings).chat(spec.name), providerOptions);
    }
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return aiSdkClient(createAnthropic(settings)(spec.name), providerOptions);
    }
    case "openai-compatible": {
      const headers: Record<string, string> = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
      return chatClient({ name: spec.name, baseUrl: spec.baseUrl!, headers, providerOptions });
    }
  }
}
