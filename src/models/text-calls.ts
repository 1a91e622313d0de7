import type { ModelReply, ToolCall } from "../contract/messages.ts";
import { isObject } from "../support/json.ts";
import { endOfMatch } from "../validation/reader/match.ts";
import { parseValue } from "../validation/reader/parser.ts";

const THOUGHT_ENDS = "</think>";
const OPENS = /\s*<tool_call>/y;
const CLOSES = /\s*(<\/tool_call>|$)/y;

/**
 * A local server with no parser for its model's template returns tool calls as the text
 * `<tool_call>{"name": ..., "arguments": ...}</tool_call>`. A reply that is nothing else means them.
 */
export function liftTextCalls(reply: ModelReply): ModelReply {
  const text = reply.text?.trim();
  if (!text || reply.toolCalls?.length) return reply;
  const toolCalls: ToolCall[] = [];
  const thoughtEnd = text.startsWith("<think>") ? text.indexOf(THOUGHT_ENDS) : -1;
  const thought = thoughtEnd === -1 ? undefined : text.slice("<think>".length, thoughtEnd);
  const first = thought === undefined ? 0 : thoughtEnd + THOUGHT_ENDS.length;
  for (let at: number | undefined = first; at < text.length;) {
    const start = endOfMatch(OPENS, text, at);
    const read = start === undefined ? undefined : parseValue(text, start);
    if (read?.kind !== "parsed" || read.flaw || !isObject(read.value)) return reply;
    const { name, arguments: args } = read.value;
    at = endOfMatch(CLOSES, text, read.end);
    if (typeof name !== "string" || at === undefined) return reply;
    toolCalls.push({
      name,
      arguments: typeof args === "string" ? args : JSON.stringify(args ?? {}),
    });
  }
  if (toolCalls.length === 0) return reply;
  return { ...reply, text: null, reasoning: reply.reasoning || thought, toolCalls };
}

/** The output that Groq refused, as the reply that it was. A tool call comes in the model's own notation. */
export function failedGeneration(text: string): ModelReply {
  const llama = /^\s*<function=([\w.-]+)>?([^]*?)(<\/function>|$)/.exec(text);
  if (llama) return { toolCalls: [{ name: llama[1]!, arguments: llama[2] }] };
  const bare = /^\s*\{\s*"name":\s*"([\w.-]+)",\s*"arguments":([^]*)\}$/.exec(text.trimEnd());
  return bare ? { toolCalls: [{ name: bare[1]!, arguments: bare[2] }] } : { text };
}
