import type { ModelReply, RequestBody } from "../contract/messages.ts";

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
