// Opens what a provider sent, and says whether it holds exactly one thing to judge.

import { issue } from "../contract/issue.ts";
import type { ModelReply, ToolCall } from "../contract/messages.ts";
import type { Issue } from "../contract/outcome.ts";
import { MAX_BYTES } from "../contract/sizes.ts";
import { isCutOff } from "../models/finish-reasons.ts";
import { canonical, type Json } from "../support/json.ts";
import { clip } from "../support/text.ts";
import { type Reading, readReply } from "../validation/reader/read-reply.ts";
import { endsInLoop } from "../validation/runaway.ts";
import type { Shape } from "../validation/shape.ts";

export interface Envelope {
  /** The tool that was called, if any. */
  tool?: string;
  /** Its arguments, or else the reply's text. */
  text: string;
  reading: Reading;
  /** The complete values anywhere else in the envelope, which the policy must see too. */
  others: Json[];
  /** A different answer that the text gives beside the tool call. */
  contradicted: boolean;
  /** Why there is no one thing to judge. */
  problem?: Issue;
  /** The whole reply, for a person or a repair request. */
  shown: string;
}

export function openEnvelope(reply: ModelReply, shape: Shape, input?: unknown): Envelope {
  const read = (text: string, tool?: string) => ({
    tool,
    text,
    reading: readReply(text, shape, isCutOff(reply.finishReason) ? "length" : undefined, input),
  });
  const prose = read(reply.text ?? "");
  const calls = (reply.toolCalls ?? []).map((call) => read(argumentsText(call), call.name));
  const main = calls[0] ?? prose;
  const rest = [...calls, prose].slice(1);
  const meaningOf = ({ reading, text }: typeof prose) =>
    reading.ok ? canonical(reading.value) : text;
  const distinct = new Set(calls.map((call) => `${call.tool} ${meaningOf(call)}`)).size;
  return {
    tool: main.tool,
    text: main.text,
    reading: main.reading,
    others: rest.flatMap(({ reading }) => reading.candidates),
    contradicted:
      main !== prose && main.reading.ok && prose.reading.ok && meaningOf(main) !== meaningOf(prose),
    problem: problemOf(reply, {
      readable: main.reading.ok && distinct <= 1,
      distinctCalls: distinct,
    }),
    shown: calls.map(({ tool, text }) => `${tool}(${text})`).join("\n") || prose.text,
  };
}

export function argumentsText({ arguments: args }: ToolCall): string {
  return typeof args === "string" ? args : JSON.stringify(args ?? {});
}

const RUNAWAY = issue(
  "runaway",
  "The reply began to repeat itself, and did not end. Say each thing once, and then finish.",
);

/** A reply that is `readable` holds a whole answer, and is never rejected for repeating itself. */
export function problemOf(
  { text, reasoning, toolCalls = [], finishReason }: ModelReply,
  { readable, distinctCalls = 0 }: { readable: boolean; distinctCalls?: number },
): Issue | undefined {
  const cutOff = isCutOff(finishReason);
  if (finishReason === "refusal")
    return issue("refusal", `The model refused: ${clip(text || "no reason given", 200)}`);
  if (cutOff && !readable) {
    const end = toolCalls.length > 0 ? argumentsText(toolCalls.at(-1)!) : text || reasoning || "";
    if ((finishReason === "runaway" && end.length <= MAX_BYTES) || endsInLoop(end)) return RUNAWAY;
  }
  if (distinctCalls > 1)
    return issue(
      "ambiguous",
      `The reply makes ${distinctCalls} different tool calls. Make exactly one.`,
    );
  if (toolCalls.length === 0 && !text?.trim() && reasoning) {
    return issue(
      cutOff ? "truncated" : "empty",
      "The reply holds reasoning but no answer after it.",
    );
  }
  // Arguments that arrive already parsed look whole and exact even when they are not.
  const parsed = toolCalls.filter((call) => typeof call.arguments !== "string");
  if (parsed.length > 0 && cutOff)
    return issue("truncated", "The tool call was cut off at the output limit. Make it shorter.");
  if (parsed.some((call) => holdsUnsafeInteger(call.arguments))) {
    return issue("number_inexact", `Whole numbers must lie within ±${Number.MAX_SAFE_INTEGER}.`);
  }
  return undefined;
}

function holdsUnsafeInteger(value: ToolCall["arguments"]): boolean {
  if (typeof value === "object") return Object.values(value ?? {}).some(holdsUnsafeInteger);
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}
