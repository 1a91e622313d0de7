// What goes to a model and comes back, as histories record it.

export type JsonSchema = Record<string, unknown> | boolean;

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

/** The content of one request. */
export interface RequestBody extends Sampling {
  messages: Message[];
  /** The schema to hold the reply to, where that is wanted. The messages state it too. */
  schema?: JsonSchema;
  tools: Tool[];
  maxOutputTokens?: number;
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
