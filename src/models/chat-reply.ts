// Reads chat completions, whole or in chunks, as the many servers that speak them really write them.
import type { ToolCall, Usage } from "../contract/messages.ts";
import type { GrowingReply } from "./growing-reply.ts";

export interface Completion {
  choices?: Choice[];
  usage?: ChatUsage | null;
  x_groq?: { usage?: ChatUsage };
  system_fingerprint?: string;
}

interface Choice {
  index?: number;
  delta?: Delta;
  message?: Delta;
  finish_reason?: string | null;
  usage?: ChatUsage;
}

interface Delta {
  content?: Content;
  reasoning?: unknown;
  reasoning_content?: unknown;
  refusal?: string | null;
  tool_calls?: CallDelta[] | null;
}

type Content = string | null | { type: string; text?: string; thinking?: Content }[];

interface CallDelta {
  index?: number;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown };
}

export interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  completion_tokens_details?: { reasoning_tokens?: number } | null;
}

/** Returns a function that adds a completion, or the next chunk of one, to the reply. */
export function completionReader(reply: GrowingReply): (completion: Completion) => void {
  const calls = new Map<number, ToolCall>();
  let refused = false;

  const addCall = ({ index = 0, id, function: given }: CallDelta, whole: boolean) => {
    let call = whole ? undefined : calls.get(index);
    // Some servers number every call 0, or none at all.
    if (!call || (id && call.id && id !== call.id && given?.name))
      calls.set(index, (call = reply.startCall("", id ?? undefined)));
    call.name ||= given?.name ?? "";
    const piece = given?.arguments ?? "";
    if (typeof piece === "string") reply.addArguments(call, piece);
    else call.arguments = piece;
  };

  return (completion) => {
    const { choices } = completion;
    const choice = choices?.find(({ index }) => !index) ?? choices?.find(({ message }) => message);
    readUsage(completion, reply);
    const delta = choice?.delta ?? choice?.message ?? {};
    const reasoning = delta.reasoning_content || delta.reasoning;
    if (typeof reasoning === "string") reply.addReasoning(reasoning);
    addContent(reply, delta.content);
    if (delta.refusal) {
      refused = true;
      reply.addText(delta.refusal);
    }
    for (const call of delta.tool_calls ?? []) addCall(call, !choice?.delta);
    if (choice?.finish_reason) reply.finish(refused ? "refusal" : choice.finish_reason);
  };
}

export function readUsage({ usage, x_groq, choices }: Completion, reply: GrowingReply): void {
  const counts = usage ?? x_groq?.usage ?? choices?.[0]?.usage;
  if (counts) reply.usage = chatUsage(counts) ?? reply.usage;
}

function addContent(reply: GrowingReply, content: Content | undefined): void {
  if (typeof content === "string") return reply.addText(content);
  for (const { type, text, thinking } of content ?? []) {
    if (type === "text") reply.addText(text ?? "");
    else if (typeof thinking === "string") reply.addReasoning(thinking);
    else for (const thought of thinking ?? []) reply.addReasoning(thought.text ?? "");
  }
}

/** `undefined` where a server wrote zeros for what it did not count. */
export function chatUsage(counts: ChatUsage): Usage | undefined {
  const { prompt_tokens: input, completion_tokens: output, total_tokens: total } = counts;
  if (!input && !output) return undefined;
  // Gemini and xAI count thinking in the total alone.
  const unlisted = input && total ? Math.max(total - input - (output ?? 0), 0) : 0;
  return {
    inputTokens: input ?? undefined,
    outputTokens: unlisted ? (output ?? 0) + unlisted : (output ?? undefined),
    cachedInputTokens:
      counts.prompt_tokens_details?.cached_tokens || counts.prompt_cache_hit_tokens || undefined,
    cacheWriteTokens: counts.prompt_tokens_details?.cache_write_tokens || undefined,
    reasoningTokens: counts.completion_tokens_details?.reasoning_tokens || unlisted || undefined,
  };
}
