import type { Fault } from "../contract/faults.ts";
import type { Feature, ModelReply, RequestBody, Usage } from "../contract/messages.ts";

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

export interface ModelSettings {
  providerOptions?: ProviderOptions;
  /** The task's deadline. */
  deadlineMs: number;
  /** A folder from which to find the user's provider packages, beside the working directory. */
  resolveFrom?: string;
}

export interface AskOptions {
  /** Milliseconds until the run's deadline. */
  timeLeft(): number;
  /** Features that this model has refused earlier in the run, perhaps on another worker. */
  without?: Feature[];
}

export interface CallContext extends Required<AskOptions> {
  /** The task's deadline. */
  deadlineMs: number;
  /** The features that go on the wire. A client corrects this where it adds one or leaves one out. */
  sent: Feature[];
  /** Reports a setting that the provider does not take. */
  dropped(setting: string, why?: string): void;
}

/** Makes one request to a provider. What it throws is for `classifyError`. */
export type Client = (request: ModelRequest, context: CallContext) => Promise<Answered>;

/** Options for the provider, under its name, as in the AI SDK. */
export type ProviderOptions = Record<string, Record<string, unknown>>;
