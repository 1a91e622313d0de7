import type { Fault } from "../contract/faults.ts";
import type { Feature, ModelReply, RequestBody, Usage } from "../contract/messages.ts";

export type { Message, ModelReply, Sampling, ToolCall } from "../contract/messages.ts";

export interface ModelRequest extends RequestBody {
  /** The same for every repeat of this completion. */
  key: string;
  /** From 1. */
  attempt: number;
  /** The task's input. */
  input: unknown;
  /** Aborts at the deadline and on cancellation. */
  signal: AbortSignal;
  /**
   * Present if the reply should be streamed. Give it each piece as it comes. Once it returns true,
   * close the stream and return what has come, with the finish reason `runaway`.
   */
  watch?: (piece: string, channel: "text" | "reasoning" | "tool") => boolean;
}

/**
 * A model as a plain function. It makes one request and never retries. An error with a `status` or
 * a network `code` is classified like a provider's; any other ends the run as `task_error`.
 */
export type ModelFunction = (
  request: ModelRequest,
) => string | ModelReply | Promise<string | ModelReply>;

/** A fault may have usage too, if the provider reported it. */
export type Answered = (ModelReply | (Fault & { usage?: Usage })) & {
  /** The features that were left out of the request. */
  without?: Feature[];
  /** Settings that the provider dropped. A model reports each once. */
  warnings?: string[];
};

export interface Timing {
  /** The task's deadline. */
  deadlineMs: number;
  /** Milliseconds until the run's deadline. */
  timeLeft(): number;
}

/** Makes one request to a provider. What it throws is for `classifyError`. */
export type Client = (request: ModelRequest, timing: Timing) => Promise<Answered>;

/** Options for the provider, under its name, as in the AI SDK. */
export type ProviderOptions = Record<string, Record<string, unknown>>;
