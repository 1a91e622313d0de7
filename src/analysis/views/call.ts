// One call of a run as a person reads it.
import type { Message } from "../../contract/messages.ts";
import type { CallRecord } from "../../runtime/history/attempts.ts";
import { printable, quote } from "../../support/text.ts";
import { drawIssue } from "./run.ts";

/** Indented, so that nothing in a prompt or a reply can pass for a heading. */
const section = (title: string, text: string) => `${title}:\n${text.replaceAll(/^/gm, "    ")}`;

export function drawCall({
  attempt,
  model,
  request,
  reply,
  replyCut,
  reasoning,
  toolCalls = [],
  errors,
}: CallRecord): string {
  const { messages = [], tools = [], schema, ...settings } = request ?? {};
  const sent = {
    ...settings,
    tools: tools.map(({ name }) => name),
    structuredOutput: schema !== undefined,
  };
  const parts = [
    `attempt ${attempt}${model ? `, answered by ${model}` : ""}`,
    request ? `settings: ${JSON.stringify(sent)}` : "no request is on record",
    ...messages.map(({ role, content }) => section(role, textOf(content))),
    reasoning && section("reasoning", reasoning),
    reply === null
      ? "no reply is on record"
      : section(replyCut ? "the start of the reply" : "reply", reply),
    toolCalls.length > 0 &&
      section("tool calls", toolCalls.map((call) => JSON.stringify(call)).join("\n")),
    errors.length > 0 && section("errors", errors.map(drawIssue).join("\n")),
  ];
  return printable(parts.filter(Boolean).join("\n"));
}

/** A part that is not text is shown by its start, as it may hold megabytes of base64. */
function textOf(content: Message["content"]): string {
  if (typeof content === "string") return content;
  return content.map((part) => (part.type === "text" ? part.text : quote(part, 400))).join("\n");
}
