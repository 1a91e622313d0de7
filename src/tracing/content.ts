// Prompts and replies, in the form that OpenTelemetry's conventions for generative AI give them.
import type { Attributes } from "@opentelemetry/api";
import type { Proposal } from "../contract/calls.ts";
import type { Message, Part } from "../contract/messages.ts";
import { clip } from "../support/text.ts";

/** A collector commonly refuses an export of over 4 MB, and with it the other spans in it. */
const LONGEST_TEXT = 16_000;

/** What a step sent and got. */
export type StepContent =
  | ({ messages?: Message[] } & Pick<Proposal, "reply" | "finishReason">)
  | { args: unknown; result?: unknown };

/** `hide` takes the keys out of a text. */
export function contentAttributes(
  content: StepContent,
  hide: (text: string) => string,
): Attributes {
  const json = (value: unknown) =>
    JSON.stringify(value, (_key, part: unknown) =>
      typeof part === "string" ? clip(hide(part), LONGEST_TEXT) : part,
    );
  if ("args" in content) {
    return {
      "gen_ai.tool.call.arguments": json(content.args),
      "gen_ai.tool.call.result": json(content.result),
    };
  }
  const { messages, reply, finishReason = "stop" } = content;
  return {
    "gen_ai.input.messages": json(messages?.map(toMessage)),
    "gen_ai.output.messages": json(
      reply && [{ role: "assistant", parts: replyParts(reply), finish_reason: finishReason }],
    ),
  };
}

function toMessage({ role, content }: Message) {
  const parts = typeof content === "string" ? [{ type: "text", content }] : content.map(toPart);
  return { role, parts };
}

/** Only the kind of a picture or file is kept: its bytes are large, and its address may be signed. */
function toPart(part: Part): object {
  switch (part.type) {
    case "text":
    case "reasoning":
      return { type: part.type, content: part.text };
    case "image":
    case "file":
      return { type: `omitted_${part.type}`, mime_type: part.mediaType };
    case "tool-call":
      return { type: "tool_call", id: part.toolCallId, name: part.toolName, arguments: part.input };
    case "tool-result":
      return { type: "tool_call_response", id: part.toolCallId, response: part.output.value };
  }
}

function replyParts({ reasoning, text, toolCalls = [] }: NonNullable<Proposal["reply"]>): object[] {
  return [
    ...(reasoning ? [{ type: "reasoning", content: reasoning }] : []),
    ...(text ? [{ type: "text", content: text }] : []),
    ...toolCalls.map((call) => ({ type: "tool_call", ...call })),
  ];
}
