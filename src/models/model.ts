import type { JsonSchema } from "../validation/json-schema.ts";

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface Tool {
  name: string;
  description: string;
  parameters: JsonSchema;
}

export interface Sampling {
  temperature?: number;
  topP?: number;
  topK?: number;
  seed?: number;
  presencePenalty?: number;
  frequencyPenalty?: number;
  stopSequences?: string[];
}

export interface ModelRequest extends Sampling {
  messages: Message[];
  /** The schema to hold the reply to, where that is wanted. The messages state it too. */
  schema?: JsonSchema;
  tools: Tool[];
  maxOutputTokens?: number;
  /** The same for every repeat of this completion. */
  key: string;
  /** From 1. */
  attempt: number;
  /** The task's input. */
  input: unknown;
  /** Aborts at the deadline and on cancellation. */
  signal: AbortSignal;
}

export interface ToolCall {
  name: string;
  /** JSON text as the model wrote it, or a value. */
  arguments: unknown;
}

export interface ModelReply {
  text?: string | null;
  /** Never read as the answer. */
  reasoning?: string;
  toolCalls?: ToolCall[];
  /** `length` marks a cut-off reply, and `refusal` or `content-filter` a refused one. */
  finishReason?: string;
  /** Leave out what is not known: unknown is not zero. */
  usage?: { inputTokens?: number; outputTokens?: number };
}

/**
 * A model as a plain function. It makes one request and never retries. An error with a `status` or
 * a network `code` is classified like a provider's; any other ends the run as `task_error`.
 */
export type ModelFunction = (
  request: ModelRequest,
) => string | ModelReply | Promise<string | ModelReply>;
