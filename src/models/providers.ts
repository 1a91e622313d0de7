// A model as a task file names it, and the secrets that it names.
import { z } from "zod";
import { UsageError } from "../support/errors.ts";
import { envNameSchema, urlSchema } from "../support/fields.ts";
import { COMPATIBLE_SERVERS, KEY_HEADER, USUAL_KEYS } from "./quirks.ts";

const PACKAGE_NAME = /^(@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, "use a header's name, such as X-Title");
const dollars = z.number().nonnegative();

export const modelSpecSchema = z
  .strictObject({
    /** `openai-compatible`, or an AI SDK provider: `groq` is `@ai-sdk/groq`, and a package's full name works too. */
    provider: z
      .string()
      .refine(
        (name) => PACKAGE_NAME.test(name) && !COMPATIBLE_SERVERS.test(name),
        "use one of openai, anthropic, openai-compatible, or an AI SDK provider that you have installed; Ollama, vLLM, llama.cpp and OpenRouter are openai-compatible",
      ),
    name: z.string().min(1),
    /** Required for `openai-compatible`. Its query goes with every request. */
    baseUrl: urlSchema.optional(),
    /** The name of the variable that holds the key. Default: the provider's usual one, or none. */
    apiKeyEnv: envNameSchema.optional(),
    /** Sent with every request. A secret belongs in `headersEnv`. */
    headers: z
      .record(headerName, z.string().regex(HEADER_VALUE, "use one line of Latin-1 text"))
      .optional(),
    /** Headers, each with the name of the variable that holds its value. */
    headersEnv: z.record(headerName, envNameSchema).optional(),
    /** Dollars per million tokens. Cached and cache-written input cost `input` unless they are given. */
    price: z
      .strictObject({
        input: dollars,
        output: dollars,
        cachedInput: dollars.optional(),
        cacheWrite: dollars.optional(),
      })
      .optional(),
    /** Requests are spaced evenly to keep to this, within one process. Default: no limit. */
    requestsPerMinute: z.number().positive().optional(),
  })
  .refine((spec) => providerOf(spec) !== "openai-compatible" || spec.baseUrl, {
    path: ["baseUrl"],
    error: "is missing; give the server's address, such as http://127.0.0.1:11434/v1",
  });

export type ModelSpec = z.infer<typeof modelSpecSchema>;

/** The short name of an official provider, however it was written. */
export function providerOf({ provider }: { provider: string }): string {
  return provider.replace(/^@ai-sdk\//, "");
}

/** A header that holds a key stands in for the provider's usual variable. */
function keyVariableOf(spec: ModelSpec): string | undefined {
  return spec.apiKeyEnv ?? (hasKeyHeader(spec) ? undefined : USUAL_KEYS.get(providerOf(spec)));
}

function hasKeyHeader({ headers, headersEnv }: ModelSpec): boolean {
  return Object.keys({ ...headers, ...headersEnv }).some((name) => KEY_HEADER.test(name));
}

export function keyVariablesOf(spec: ModelSpec): string[] {
  return [keyVariableOf(spec) ?? [], Object.values(spec.headersEnv ?? {})].flat();
}

export interface Credentials {
  /** Empty where the provider's package must not look for a key of its own. */
  apiKey?: string;
  /** In lower case. */
  headers: Record<string, string>;
}

/** Throws a `UsageError` if a variable is not set. */
export function credentialsOf(spec: ModelSpec): Credentials {
  const variable = keyVariableOf(spec);
  const headers = [
    ...Object.entries(spec.headers ?? {}),
    ...Object.entries(spec.headersEnv ?? {}).map(
      ([name, holder]) => [name, secretIn(holder, spec)] as const,
    ),
  ];
  return {
    apiKey: variable ? secretIn(variable, spec) : hasKeyHeader(spec) ? "" : undefined,
    headers: Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value])),
  };
}

function secretIn(variable: string, { name }: ModelSpec): string {
  const value = process.env[variable]?.trim();
  if (value && HEADER_VALUE.test(value)) return value;
  const problem = value ? "holds a character that a header cannot" : "is not set";
  throw new UsageError(
    `the variable ${variable} ${problem}; export the key for the model "${name}" in it`,
  );
}
