// A caller's draft, which is judged in place of a reply.
import type { Draft, Turn } from "../contract/calls.ts";
import type { ModelReply, ToolCall } from "../contract/messages.ts";
import { liftTextCalls } from "../models/text-calls.ts";
import { isObject } from "../support/json.ts";
import type { AnyTask } from "../task/task.ts";
import { parseValue } from "../validation/reader/parser.ts";
import type { Case } from "./judge.ts";
import { invalid } from "./rejection.ts";

/** For a task with tools, a draft may be `{toolCalls}`, as its value is. */
export function draftAsReply({ text, finishReason }: Draft, { toolbox }: AnyTask): ModelReply {
  const reply = { text, finishReason };
  if (!toolbox) return reply;
  const read = text.startsWith("{") ? parseValue(text, 0) : undefined;
  const calls =
    read?.kind === "parsed" && !read.flaw && isObject(read.value) && read.value.toolCalls;
  const isCall = (call: unknown) => isObject(call) && typeof call.name === "string";
  return Array.isArray(calls) && calls.length > 0 && calls.every(isCall)
    ? { toolCalls: calls as unknown as ToolCall[], finishReason }
    : liftTextCalls(reply);
}

/**
 * A forked draft is the text that a rejection showed, which may read as a fine answer although the
 * reply was none, as after a call to the wrong tool. The rejection is what is forked, so it stands.
 */
export function draftVerdict(turn: Turn, { forked }: Draft, text: string, subject: Case): Turn {
  if (turn.kind === "action" || turn.verdict.kind !== "invalid") return turn;
  if (!forked) return { ...turn, verdict: { ...turn.verdict, fromCaller: true } };
  const { given = [] } = subject;
  const wasNoAnswer = ENVELOPE_CODES.has(given[0]?.code ?? "");
  return wasNoAnswer ? { ...turn, verdict: invalid(subject, given, text) } : turn;
}

const ENVELOPE_CODES = new Set([
  "tool_not_allowed",
  "ambiguous",
  "truncated",
  "refusal",
  "empty",
  "runaway",
]);
