import { z } from "zod";
import { someLimitsSchema, type SomeLimits } from "../contract/limits.ts";

export interface BatchOptions {
  /** Running an id again goes on with its batch, and pays for no finished item twice. */
  id?: string;
  /** Items in flight at once. Default 16. */
  concurrency?: number;
  /** Input plus output tokens for the whole batch. Items that it leaves no room for are not run. */
  maxTokens?: number;
  /** For each item, as in a request. */
  limits?: SomeLimits;
  dispatch?: boolean;
  /** What the caller kept from an earlier go: the ids, as text, that it need not be given again. */
  kept?: { items: ReadonlySet<string>; tokens: number };
  /** Give each stopped item's whole last reply. */
  keepReplies?: boolean;
}

export const optionsSchema = z.object({
  concurrency: z.int().min(1).max(2000).default(16),
  maxTokens: z.int().min(0).optional(),
  limits: someLimitsSchema.optional(),
});
