// What the AI SDK's providers return, whole or as a stream, as a reply.
import type {
  LanguageModelV3FinishReason,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from "@ai-sdk/provider";
import type { ModelReply, ToolCall, Usage } from "../contract/messages.ts";
import { parsedOrText } from "../support/json.ts";
import { type ChatUsage, chatUsage } from "./chat-reply.ts";
import { isCutOff, normalFinishReason } from "./finish-reasons.ts";
import type { GrowingReply } from "./growing-reply.ts";
import { type Dialect, MISREAD_FINISH_REASONS } from "./quirks.ts";

export function wholeReply(result: LanguageModelV3GenerateResult, dialect: Dialect): ModelReply {
  const { content } = result;
  const textOf = (type: "text" | "reasoning") =>
    content.flatMap((part) => (part.type === type ? [part.text] : [])).join("");
  const finishReason = finishReasonOf(result.finishReason);
  const blocks = (result.response?.body as { content?: { type?: string }[] } | undefined)?.content;
  const wasArguments = Array.isArray(blocks) && blocks.some(({ type }) => type === "tool_use");
  const text = textOf("text");
  return {
    // Anthropic's package writes out the arguments of its `json` tool as the text, closed even if cut off.
    text: wasArguments && isCutOff(finishReason) ? text.replace(/\}$/, "") : text,
    reasoning: textOf("reasoning"),
    toolCalls: content.flatMap((part) => {
      if (part.type !== "tool-call" || part.providerExecuted) return [];
      const args: unknown = dialect.parsesArguments ? parsedOrText(part.input) : part.input;
      return { id: part.toolCallId, name: part.toolName, arguments: args };
    }),
    finishReason,
    usage: usageOf(result.usage),
  };
}

/** Returns a function that adds the next part of a stream to the reply. */
export function partReader(
  reply: GrowingReply,
  dialect: Dialect,
): (part: LanguageModelV3StreamPart) => void {
  const calls = new Map<string, ToolCall>();
  return (part) => {
    switch (part.type) {
      case "text-delta":
        return reply.addText(part.delta);
      case "reasoning-start":
        return reply.think();
      case "reasoning-delta":
        return reply.addReasoning(part.delta);
      case "tool-input-start":
        if (part.providerExecuted) return reply.think();
        return void calls.set(part.id, reply.startCall(part.toolName, part.id));
      case "tool-input-delta":
        return calls.has(part.id) ? reply.addArguments(calls.get(part.id)!, part.delta) : undefined;
      case "tool-call": {
        if (part.providerExecuted) return;
        const call = calls.get(part.toolCallId) ?? reply.startCall(part.toolName, part.toolCallId);
        call.arguments ||= part.input;
        if (dialect.parsesArguments) call.arguments = parsedOrText(part.input);
        return;
      }
      case "finish": {
        reply.usage = usageOf(part.usage) ?? reply.usage;
        const reason = finishReasonOf(part.finishReason);
        return reason ? reply.finish(reason) : undefined;
      }
      default:
    }
  };
}

/** Specification v2 gives the reason bare. Later ones keep a name that they do not know in `raw`. */
function finishReasonOf(reason: LanguageModelV3FinishReason | string): string | undefined {
  if (typeof reason === "string") return reason === "unknown" ? undefined : reason;
  const { unified, raw } = reason;
  const hidesRaw =
    unified === "other" ||
    MISREAD_FINISH_REASONS.test(raw ?? "") ||
    (unified === "tool-calls" && isCutOff(raw)) ||
    (unified === "error" && normalFinishReason(raw) === "error");
  return hidesRaw ? raw : unified;
}

function usageOf(usage: LanguageModelV3Usage | undefined): Usage | undefined {
  const raw = usage?.raw as ChatUsage | undefined;
  if (raw?.prompt_tokens) return chatUsage(raw);
  const { inputTokens: input, outputTokens: output } = usage ?? {};
  const counts: Usage =
    typeof input === "object"
      ? {
          inputTokens: input.total,
          outputTokens: output?.total,
          cachedInputTokens: input.cacheRead || undefined,
          cacheWriteTokens: input.cacheWrite || undefined,
          reasoningTokens: output?.reasoning || undefined,
        }
      : // Specification v2 gives the counts bare.
        (usage as unknown as Usage);
  // Providers write 0 for counts that a server left out.
  return counts?.inputTokens || counts?.outputTokens ? counts : undefined;
}
