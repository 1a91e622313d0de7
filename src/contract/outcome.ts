import { z } from "zod";
import { limitsSchema } from "./limits.ts";
import { FEATURES } from "./messages.ts";
import { REPAIRS } from "./pinned.ts";
import { FAILURE_REASONS, STOP_REASONS, SUCCESSES } from "./status.ts";

const issue = z.object({
  code: z.string(),
  message: z.string(),
  /** A JSON Pointer to the field, also to a missing one; `""` is the whole reply. */
  path: z.string(),
});

const ledgerEntry = z.object({
  /** The idempotency key that the scheduler was given. */
  key: z.string(),
  /** `rejected`: the send provably did nothing. `unknown`: the job may exist. */
  state: z.enum(["confirmed", "rejected", "unknown"]),
  receipt: z.unknown().optional(),
});

const step = z.object({
  kind: z.enum(["model", "draft", "evidence", "dispatch"]),
  /** The attempt it belongs to, from 1. */
  attempt: z.int(),
  result: z.enum([
    "valid",
    "invalid",
    "forbidden",
    "asked_dispatch",
    "asked_evidence",
    "completed",
    "refused",
    "held",
    "confirmed",
    "rejected",
    "unknown",
    "fault",
    "unanswered",
  ]),
  /** The first few validation errors, or the one fault. */
  errors: z.array(issue),
  /** When it began, in milliseconds from the run's start. */
  atMs: z.number(),
  /** How long it took, in milliseconds. */
  ms: z.number(),
  /** True if the deadline or a cancellation came first, so that its result decided nothing. */
  dropped: z.boolean(),
  /** The name of the model that was called. */
  model: z.string().optional(),
  inputTokens: z.number().optional(),
  outputTokens: z.number().optional(),
  /** Set if those two are estimates, as the reply was stopped before the provider had counted. */
  estimated: z.boolean().optional(),
  /** In dollars. Absent if the price or the usage is unknown. */
  cost: z.number().optional(),
  /** Present if the call may have cost more than it reported: what it reserved, or 0. */
  unmeteredTokens: z.number().optional(),
  /** The same in dollars, under a limit on cost. */
  unmeteredCost: z.number().optional(),
  /** What was left out of the request, because the server refuses it. */
  without: z.array(z.enum(FEATURES)).optional(),
  /** Settings that the provider dropped. A worker reports each once. */
  warnings: z.array(z.string()).optional(),
  finishReason: z.string().optional(),
  /** What the reader saw past, such as `fence` or `trailing_comma`. */
  recovered: z.array(z.string()).optional(),
  /** How a repair was asked for. */
  repair: z.enum(REPAIRS).optional(),
  /** The name of the evidence action. */
  action: z.string().optional(),
});

const progress = z.object({
  /** The version of this format. */
  version: z.literal(1),
  /** The workflow id, plus `/` and a key for a loop run inline or in a batch. */
  operation: z.string(),
  task: z.string(),
  /** Attempts begun, the first included. */
  attempts: z.int(),
  /** The last validation error seen in time, also after a success. */
  lastError: issue.nullable(),
  /** The ledger: one entry per reservation. */
  dispatches: z.array(ledgerEntry),
  usage: z.object({
    /** Failed and lost calls count. */
    modelCalls: z.int(),
    inputTokens: z.number(),
    outputTokens: z.number(),
    /** Calls that may have cost more than the token sums show. */
    unmeteredCalls: z.int(),
    /** In dollars, or `null` if the price or the usage of an answered call is unknown. Absent in 0.1.0. */
    cost: z.number().nullable().optional(),
  }),
  elapsedMs: z.number(),
  /** The limits in force. Absent only if the task or the request could not be read. */
  limits: limitsSchema.optional(),
  /** How many of the last answer's claims were verified, where a check counts them. */
  grounding: z.object({ verified: z.int(), total: z.int() }).optional(),
  /** A hash of what the task's prompt functions gave for the input. */
  promptDigest: z.string().optional(),
  steps: z.array(step),
});

const success = progress.extend({
  status: z.enum(SUCCESSES),
  value: z.unknown(),
});

const ending = progress.extend({
  /** What happened to any jobs, and what to do now. */
  nextAction: z.string(),
  /** The start of the last rejected reply. */
  lastReply: z.string().optional(),
});

const stop = ending.extend({
  status: z.literal("repair_exhausted"),
  reason: z.enum(STOP_REASONS),
});

const failure = ending.extend({
  status: z.literal("failed"),
  reason: z.enum(FAILURE_REASONS),
  /** What broke. */
  message: z.string(),
});

export const outcomeSchema = z.discriminatedUnion("status", [success, stop, failure]);

export type Issue = z.infer<typeof issue>;
export type LedgerEntry = z.infer<typeof ledgerEntry>;
export type Step = z.infer<typeof step>;
/** What is known of a run at any moment. */
export type Progress = z.infer<typeof progress>;
export type Grounding = NonNullable<Progress["grounding"]>;

/** Valid and in time. */
export type Success<Value = unknown> = Progress &
  ({ status: "accepted_draft"; value: Value } | { status: "dispatched"; value: Value });
/** A limit or a rule ended the loop. */
export type Stopped = z.infer<typeof stop>;
/** Something around the loop broke. It says nothing about the model's output. */
export type Failed = z.infer<typeof failure>;
export type Outcome<Value = unknown> = Success<Value> | Stopped | Failed;
