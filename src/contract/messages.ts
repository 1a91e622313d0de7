// What goes to a model and comes back, as histories record it.

export type JsonSchema = Record<string, unknown> | boolean;

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  /** A turn that holds nothing but text is always a string. */
  content: string | Part[];
}

/** A content part of the AI SDK. Data is base64, a data URL, or an address that is passed on. */
export type Part = { providerOptions?: Record<string, Record<string, unknown>> } & (
  | { type: "text" | "reasoning"; text: string }
  | { type: "image"; image: string; mediaType?: string }
  | { type: "file"; data: string; mediaType?: string; filename?: string }
  | { type: "tool-call"; toolCallId: string; toolName: string; input: unknown }
  | { type: "tool-result"; toolCallId: string; toolName: string; output: ToolOutput }
);

export interface ToolOutput {
  type: "text" | "json" | "error-text" | "error-json" | "content";
  value: unknown;
}

export type ToolChoice = "auto" | "none" | "required" | { name: string };

/** A part of a request that some servers refuse, and that a run can do without. */
export const FEATURES = [
  "schema",
  "toolChoice",
  "stream",
  "strictTools",
  "chatApi",
  "responsesApi",
] as const;
export type Feature = (typeof FEATURES)[number];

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
  /** Default `auto`. */
  toolChoice?: ToolChoice;
  /** Set if the reply must be exactly one call, held to its tool's parameters by a grammar. */
  bindsCall?: boolean;
  maxOutputTokens?: number;
}

export interface ToolCall {
  /** The provider's name for this call. */
  id?: string;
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
  usage?: Usage;
}

export interface Usage {
  /** Cached tokens are part of this total. */
  inputTokens?: number;
  /** Reasoning tokens are part of this total. */
  outputTokens?: number;
  cachedInputTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
}
