// What a model's tokens cost: its own `price`, or the table that @pydantic/genai-prices bundles.
import type { ModelPrice, PriceCalculation } from "@pydantic/genai-prices";
import type { Usage } from "../contract/messages.ts";
import type { Rates } from "../contract/pinned.ts";
import { CLOSED_MODEL } from "./quirks.ts";

export interface Pricing {
  /** The most that a call could be charged. */
  rates(): Rates;
  /** Dollars. */
  costOf(usage: Required<Usage>): number;
}

export interface Priced {
  name: string;
  provider?: string;
  baseUrl?: string;
  price?: Rates & { cachedInput?: number; cacheWrite?: number };
}

/** These name a protocol, which a local server may speak too. */
const PROTOCOL = /^(openai|anthropic|openai-compatible)$/;

/** Loads the table only for a model that could be in it. */
export async function pricingOf(model: Priced): Promise<Pricing | undefined> {
  const { name, provider, baseUrl, price } = model;
  if (price) return statedPricing(price);
  const vendorsName = name.replace(/^(openai|anthropic|google|x-ai|models)\//, "");
  const lookups = [
    baseUrl?.startsWith("https:") && { name, providerApiUrl: baseUrl },
    provider && !(baseUrl && PROTOCOL.test(provider)) && { name, providerId: provider },
    CLOSED_MODEL.test(vendorsName) && { name: vendorsName },
  ].filter((lookup) => typeof lookup === "object");
  if (lookups.length === 0) return undefined;

  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  for (const { name: modelId, ...where } of lookups) {
    const seller = findProvider(Object.keys(where).length > 0 ? where : { modelId });
    const found = seller && calcPrice({}, modelId, { providerId: seller.id });
    if (found?.model_price.input_mtok === undefined) continue;
    // Searching the seller's other models again would be most of the time that a call takes.
    const only = { ...found.provider, models: [found.model] };
    const calculate = (usage: Record<string, number>) =>
      calcPrice(usage, modelId, { provider: only })!;
    return {
      rates: () => highestRates(calculate({})),
      costOf: (usage) =>
        calculate({
          input_tokens: usage.inputTokens,
          cache_read_tokens: usage.cachedInputTokens,
          cache_write_tokens: usage.cacheWriteTokens,
          output_tokens: usage.outputTokens,
          output_reasoning_tokens: usage.reasoningTokens,
        }).total_price,
    };
  }
  return undefined;
}

function statedPricing(price: NonNullable<Priced["price"]>): Pricing {
  const { input, output, cachedInput = input, cacheWrite = input } = price;
  return {
    rates: () => ({ input: Math.max(input, cachedInput, cacheWrite), output }),
    costOf: ({ inputTokens, outputTokens, cachedInputTokens, cacheWriteTokens }) =>
      ((inputTokens - cachedInputTokens - cacheWriteTokens) * input +
        cachedInputTokens * cachedInput +
        cacheWriteTokens * cacheWrite +
        outputTokens * output) /
      1e6,
  };
}

/** Over every tier and every time of day. */
function highestRates({ model, model_price: current }: PriceCalculation): Rates {
  const periods = Array.isArray(model.prices) ? model.prices : [];
  const byTheClock = periods.some(({ constraint }) => constraint?.type === "time_of_date");
  const lists: ModelPrice[] = byTheClock ? periods.map(({ prices }) => prices) : [current];
  const highest = (keys: string[]) =>
    Math.max(
      ...lists
        .flatMap((list) => keys.map((key) => list[key] ?? 0))
        .flatMap((rate) =>
          typeof rate === "number" ? rate : [rate.base, ...rate.tiers.map(({ price }) => price)],
        ),
    );
  return {
    input: highest(["input_mtok", "cache_read_mtok", "cache_write_mtok"]),
    output: highest(["output_mtok", "output_reasoning_mtok"]),
  };
}

/** Every count, with no part above its total, or `undefined` if a total is not known. */
export function wholeUsage(usage: Usage): Required<Usage> | undefined {
  const { inputTokens, outputTokens } = usage;
  const isCount = (count?: number): count is number => Number.isFinite(count) && count! >= 0;
  if (!isCount(inputTokens) || !isCount(outputTokens)) return undefined;
  const partOf = (total: number, count?: number) => (isCount(count) ? Math.min(count, total) : 0);
  const cachedInputTokens = partOf(inputTokens, usage.cachedInputTokens);
  return {
    inputTokens,
    outputTokens,
    cachedInputTokens,
    cacheWriteTokens: partOf(inputTokens - cachedInputTokens, usage.cacheWriteTokens),
    reasoningTokens: partOf(outputTokens, usage.reasoningTokens),
  };
}
