import { isObject } from "../support/json.ts";
import { endOfMatch } from "../validation/reader/match.ts";
import { parseValue } from "../validation/reader/parser.ts";
import type { ModelReply, ToolCall } from "./model.ts";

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
  for (let at: number | undefined = 0; at < text.length;) {
    const start = endOfMatch(OPENS, text, at);
    const read = start === undefined ? undefined : parseValue(text, start);
    if (read?.kind !== "parsed" || read.flaw || !isObject(read.value)) return reply;
    const { name, arguments: args } = read.value;
    at = endOfMatch(CLOSES, text, read.end);
    if (typeof name !== "string" || at === undefined) return reply;
    toolCalls.push({ name, arguments: JSON.stringify(args ?? {}) });
  }
  return { ...reply, text: null, toolCalls };
}
