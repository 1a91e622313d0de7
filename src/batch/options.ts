import { z } from "zod";
import { someLimitsSchema, type SomeLimits } from "../contract/limits.ts";
import type { Spend } from "../contract/tokens.ts";

/** What a caller has from earlier goes at a batch. */
export interface Kept {
  /** The ids, as text, that it need not be given again. */
  items: ReadonlySet<string>;
  spent: Spend;
  /** How many segments have been begun, and how many of those it has every result of. */
  segments: { begun: number; read: number };
  /** Of the tasks of running workers, by name. */
  definitions: Record<string, string>;
}

export interface BatchOptions {
  /** Running an id again goes on with its batch, and pays for no finished item twice. */
  id?: string;
  /** Items in flight at once. Default 16. */
  concurrency?: number;
  /** Input plus output tokens for the whole batch. Items that it leaves no room for are not run. */
  maxTokens?: number;
  /** Dollars for the whole batch, in the same way. Each of the task's models must have a price. */
  maxCost?: number;
  /** For each item, as in a request. */
  limits?: SomeLimits;
  dispatch?: boolean;
  /** For a caller that keeps results itself, and has read all that `earlier()` gives. */
  kept?: Kept;
  /** Told whenever a segment is begun or finished, or the definitions grow, for such a caller to record. */
  onProgress?: (progress: Pick<Kept, "segments" | "definitions">) => void;
  /** Give each stopped item's whole last reply. */
  keepReplies?: boolean;
}

export const optionsSchema = z.object({
  concurrency: z.int().min(1).max(2000).default(16),
  maxTokens: z.int().min(0).optional(),
  maxCost: z.number().min(0).optional(),
  limits: someLimitsSchema.optional(),
});
