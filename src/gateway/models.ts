// The answer to GET /v1/models.
import { z } from "zod";
import { credentialsOf, providerOf } from "../models/providers.ts";
import type { GatewaySettings } from "./task.ts";

type Upstream = GatewaySettings["upstream"];

const PATIENCE_MS = 5000;
const USUAL_ADDRESSES = new Map([
  ["openai", "https://api.openai.com/v1"],
  ["anthropic", "https://api.anthropic.com/v1"],
]);

const listSchema = z.object({
  data: z.array(z.object({ id: z.string(), created: z.number().catch(0) })),
});

/** The gateway's default model, then those that the provider lists. Many servers list none. */
export async function listModels(upstream: Upstream) {
  const listed = await askProvider(upstream).catch(() => []);
  const { name } = upstream;
  const own = name && !listed.some(({ id }) => id === name) ? [{ id: name, created: 0 }] : [];
  const described = { object: "model", owned_by: providerOf(upstream) };
  return { object: "list", data: [...own, ...listed].map((each) => ({ ...each, ...described })) };
}

async function askProvider(upstream: Upstream): Promise<z.infer<typeof listSchema>["data"]> {
  const provider = providerOf(upstream);
  if (provider !== "openai-compatible" && !USUAL_ADDRESSES.has(provider)) return [];
  const url = new URL(upstream.baseUrl ?? USUAL_ADDRESSES.get(provider)!);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/models`;
  const { apiKey = "", headers } = credentialsOf({ ...upstream, name: "" });
  const key =
    provider === "anthropic"
      ? { "x-api-key": apiKey, "anthropic-version": "2023-06-01" }
      : apiKey && { authorization: `Bearer ${apiKey}` };
  const response = await fetch(url, {
    headers: { ...key, ...headers } as Record<string, string>,
    redirect: "error",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  return listSchema.parse(await response.json()).data;
}
