import parseDuration from "parse-duration";
import { z } from "zod";
import { defined } from "../support/json.ts";

const DURATION_HELP = "write a duration such as 10s, 500ms or 2m, or a number of milliseconds";
const DURATION =
  /^\s*(\d+(\.\d+)?\s*(ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)?\s*)$/i;
/** Node's timers overflow a little after 24 days. */
const LONGEST_MS = 24 * 24 * 3600 * 1000;

export const durationSchema = z
  .union([z.number(), z.string().regex(DURATION, DURATION_HELP)], DURATION_HELP)
  .transform((value) => Math.ceil(typeof value === "string" ? (parseDuration(value) ?? 0) : value))
  .pipe(z.number().min(0).max(LONGEST_MS, "use at most 24d"));

export const limitsSchema = z.strictObject({
  /** Answers put up for validation, the first included. Default 2. */
  maxAttempts: z.int().min(1).max(100),
  /** Milliseconds from the run's start; a result at or after it is dropped. Default 60 s. */
  deadline: z.number().positive(),
  /** Jobs that may be reserved for a scheduler, whether or not their sends succeed. Default 0. */
  maxDispatches: z.int().min(0).max(100),
  /** Repeats of a call after a 429, a 5xx or a lost connection, over the whole run. Default 2. */
  maxTransportRetries: z.int().min(0).max(100),
  /** Evidence actions over the whole run. Default 1. */
  maxEvidenceActions: z.int().min(0).max(10),
  /** Input plus output tokens over the whole run, checked before each call. Default: no limit. */
  maxTokens: z.int().min(0).optional(),
  /** Dollars over the whole run, checked before each call. Default: no limit. */
  maxCost: z.number().min(0).optional(),
});

/** Limits as a task or a request gives them: any may be left out, and the deadline may be `10s`. */
export const someLimitsSchema = limitsSchema
  .extend({ deadline: durationSchema.pipe(limitsSchema.shape.deadline) })
  .partial();

export type Limits = z.infer<typeof limitsSchema>;
export type SomeLimits = z.input<typeof someLimitsSchema>;
type ParsedLimits = z.output<typeof someLimitsSchema>;

const DEFAULT_LIMITS: Limits = {
  maxAttempts: 2,
  deadline: 60_000,
  maxDispatches: 0,
  maxTransportRetries: 2,
  maxEvidenceActions: 1,
};

export function withDefaults(limits: ParsedLimits = {}): Limits {
  return { ...DEFAULT_LIMITS, ...defined(limits) };
}

/** A request may lower a task's limits. Where it asks for more, the task's limit stands. */
export function lowered(limits: Limits, asked: ParsedLimits = {}): Limits {
  const result = { ...limits };
  for (const [name, value] of Object.entries(defined(asked)) as [keyof Limits, number][]) {
    result[name] = Math.min(value, limits[name] ?? value);
  }
  return result;
}
