// Messages in the form of OpenAI's chat completions.
import type { Message, Part } from "../contract/messages.ts";
import { parsedOrText } from "../support/json.ts";
import { isText } from "../support/media-types.ts";
import { type Attachment, attachmentOf, UnsendableError } from "./attachments.ts";

export function chatMessages(messages: Message[]): object[] {
  return messages.flatMap(({ role, content }): object | object[] => {
    if (typeof content === "string") return { role, content };
    switch (role) {
      case "system":
        return { role, content: textIn(content, "text") };
      case "user":
        return { role, content: content.map(userPart) };
      case "assistant":
        return assistantMessage(content);
      case "tool":
        return content.map(toolMessage);
    }
  });
}

export function textIn(parts: Part[], type: "text" | "reasoning"): string {
  return parts.map((part) => (part.type === type ? part.text : "")).join("");
}

function userPart(part: Part): object {
  const extra = part.providerOptions?.openaiCompatible;
  if (part.type === "text") return { type: "text", text: part.text, ...extra };
  if (part.type !== "image" && part.type !== "file") throw misplaced(part, "a user");
  return { ...attachmentPart(attachmentOf(part), part.providerOptions?.openai), ...extra };
}

function attachmentPart(
  { data, mediaType, filename }: Attachment,
  { imageDetail }: Record<string, unknown> = {},
): object {
  const url = data instanceof URL ? data.href : `data:${mediaType};base64,${data}`;
  const [kind, format] = mediaType.split("/");
  if (kind === "image") return { type: "image_url", image_url: { url, detail: imageDetail } };
  if (kind === "video") return { type: "video_url", video_url: { url } };
  if (kind === "audio") {
    return data instanceof URL
      ? { type: "audio_url", audio_url: { url } }
      : { type: "input_audio", input_audio: { data, format: format === "mpeg" ? "mp3" : format } };
  }
  if (isText(mediaType) && typeof data === "string")
    return { type: "text", text: Buffer.from(data, "base64").toString() };
  return { type: "file", file: { filename: filename ?? `document.${format}`, file_data: url } };
}

function assistantMessage(parts: Part[]): object {
  const calls = parts.flatMap((part) => {
    if (part.type === "text" || part.type === "reasoning") return [];
    if (part.type !== "tool-call") throw misplaced(part, "an assistant");
    const signature = part.providerOptions?.google?.thoughtSignature;
    return {
      id: part.toolCallId,
      type: "function",
      function: { name: part.toolName, arguments: JSON.stringify(argumentsOf(part.input)) },
      extra_content: signature ? { google: { thought_signature: signature } } : undefined,
    };
  });
  const text = textIn(parts, "text");
  return {
    role: "assistant",
    content: calls.length > 0 ? text || null : text,
    reasoning_content: textIn(parts, "reasoning") || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** A history may hold a call's arguments as a value or as JSON text. */
export function argumentsOf(input: unknown): unknown {
  return typeof input === "string" ? parsedOrText(input) : (input ?? {});
}

function toolMessage(part: Part): object {
  if (part.type !== "tool-result") throw misplaced(part, "a tool");
  const { type, value } = part.output;
  const content =
    type === "content"
      ? (value as Part[]).map((each) => (each.type === "text" ? each.text : notText())).join("\n")
      : type.endsWith("text")
        ? value
        : JSON.stringify(value);
  return { role: "tool", tool_call_id: part.toolCallId, content };
}

function notText(): never {
  throw new UnsendableError(
    "Chat completions take only text as a tool's result. Put the picture or file in a user message.",
  );
}

function misplaced({ type }: Part, role: string): Error {
  return new UnsendableError(`A part of type ${type} cannot be in ${role} message.`);
}
