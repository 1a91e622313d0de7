import { z } from "zod";
import { messageOf, UsageError } from "../support/errors.ts";
import { canonical, jsonBytes } from "../support/json.ts";
import { parseOrExplain } from "../support/parse.ts";
import { findingSchema } from "./finding.ts";
import { someLimitsSchema } from "./limits.ts";
import { MAX_BYTES, MAX_REQUEST_BYTES } from "./sizes.ts";
import type { StoredInput } from "./stored.ts";

export const requestSchema = z.strictObject({
  /** The name of a task that the worker serves. */
  task: z.string().min(1).max(200),
  /** Any JSON value, handed to the task's prompt and checks. */
  input: z.unknown().optional(),
  /** Attempt 1, at no model call: a reply's text, or a value such as tool arguments. */
  draft: z.unknown().optional(),
  /** What the caller's own validator found wrong with the draft. Each earns it a repair. */
  draftErrors: z.array(findingSchema).max(1000).optional(),
  /** How the draft came about: why its model stopped, and the time it took off the deadline. */
  draftOrigin: z
    .strictObject({ finishReason: z.string().optional(), elapsedMs: z.number().min(0).optional() })
    .optional(),
  /** Send the accepted value to the task's scheduler. Default false. */
  dispatch: z.boolean().optional(),
  /** May lower the task's limits, never raise them. */
  limits: someLimitsSchema.optional(),
  /** The caller's span, as W3C Trace Context headers. Default: the active span, if there is one. */
  trace: z
    .strictObject({ traceparent: z.string().max(200), tracestate: z.string().max(1000).optional() })
    .optional(),
});

/** The id only ever becomes part of a workflow's id. */
export const storedInputSchema = z.strictObject({
  id: z.string().regex(/^[\da-f-]{1,100}$/),
  parts: z
    .int()
    .min(1)
    .max(MAX_REQUEST_BYTES / MAX_BYTES + 1),
  bytes: z.int(),
  digest: z.string().max(100),
  keptUntil: z.number(),
});

export type RunRequest = z.input<typeof requestSchema>;
export type ParsedRequest = z.output<typeof requestSchema>;

export type TraceContext = NonNullable<RunRequest["trace"]>;

/** A request as a workflow gets it. */
export type SentRequest = RunRequest & { storedInput?: StoredInput };

export function parseRequest(request: unknown, source = "request"): ParsedRequest {
  const parsed = parseOrExplain(requestSchema, request, source);
  requireDraftForErrors(parsed, source);
  const { input, trace: _trace, ...rest } = parsed;
  let inputBytes, restBytes;
  try {
    [inputBytes, restBytes] = [jsonBytes(input), jsonBytes(rest)];
  } catch (error) {
    throw new UsageError(`${source}: the input must be JSON (${messageOf(error)})`);
  }
  if (inputBytes + restBytes > MAX_REQUEST_BYTES) {
    throw new UsageError(
      `${source}: the input and draft take ${inputBytes + restBytes} bytes, over the limit of 20 MB; ` +
        "pass a URL, or a reference that the task's prompt loads",
    );
  }
  if (restBytes > MAX_BYTES)
    throw new UsageError(`${source}: the draft takes ${restBytes} bytes, over the limit of 1 MB`);
  return parsed;
}

/** An answer that the caller already has, and what its own validator found wrong with it. */
export type DraftFields = Pick<RunRequest, "draft" | "draftErrors">;

/** Errors with nothing to apply them to would be dropped, and the caller would think them mended. */
export function requireDraftForErrors({ draft, draftErrors }: DraftFields, source: string): void {
  if (draftErrors !== undefined && (draft ?? undefined) === undefined)
    throw new UsageError(`${source}: draftErrors needs the draft that they were found in; add it`);
}

/** Throws unless an id that is started again asks for what it asked the first time. */
export function requireSameRequest(
  id: string,
  first: RunRequest | undefined,
  again: RunRequest,
): void {
  if (first && meaningOf(first) === meaningOf(again)) return;
  throw new UsageError(`the id "${id}" already belongs to a different request; use a new id`);
}

/** Equal for requests that differ only in spelling, such as `10s` and 10000, or in their trace. */
function meaningOf(request: RunRequest): string {
  const {
    input,
    draft,
    dispatch,
    limits,
    trace: _trace,
    ...rest
  } = requestSchema.safeParse(request).data ?? request;
  return canonical({
    ...rest,
    input: input ?? null,
    draft: draft ?? null,
    dispatch: dispatch ?? false,
    limits: limits ?? {},
  });
}
