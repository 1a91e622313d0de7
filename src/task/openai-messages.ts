// Rewrites what is in OpenAI's chat form into the AI SDK's, and leaves all else for its checks.
import { isObject } from "../support/json.ts";
import { valueAt } from "../validation/pointer.ts";

type Loose = Record<string, unknown>;

export function fromOpenAi(messages: unknown): unknown {
  if (!Array.isArray(messages)) return messages;
  /** A result names its call, but not the tool. */
  const toolNames = new Map<unknown, unknown>();
  return messages.map((message: unknown) => {
    if (!isObject(message)) return message;
    const role = message.role === "developer" ? "system" : message.role;
    const { tool_call_id: toolCallId, tool_calls: calls, refusal } = message;
    const given = message.content ?? (role === "assistant" ? (refusal ?? "") : undefined);
    const content = Array.isArray(given) ? given.map(partOf) : given;

    if (role === "tool" && toolCallId !== undefined) {
      const toolName = toolNames.get(toolCallId) ?? message.name ?? "tool";
      return {
        role,
        content: [{ type: "tool-result", toolCallId, toolName, output: outputOf(content) }],
      };
    }
    if (!Array.isArray(calls) || calls.length === 0) return { role, content };
    const parts = calls.map(callOf);
    for (const { toolCallId: id, toolName } of parts) toolNames.set(id, toolName);
    const said = typeof content === "string" ? content && { type: "text", text: content } : content;
    return { role, content: [said || [], parts].flat() };
  });
}

function partOf(part: unknown): unknown {
  if (!isObject(part)) return part;
  const at = (pointer: string) => valueAt(part, pointer);
  if (part.type === "refusal") return { type: "text", text: part.refusal };
  if (part.type === "image_url") {
    const imageDetail = at("/image_url/detail");
    const providerOptions = imageDetail ? { openai: { imageDetail } } : undefined;
    return { type: "image", image: at("/image_url/url") ?? part.image_url, providerOptions };
  }
  if (part.type === "input_audio") {
    const mediaType = `audio/${String(at("/input_audio/format"))}`;
    return { type: "file", data: at("/input_audio/data"), mediaType };
  }
  return part.type === "file" && isObject(part.file)
    ? { type: "file", data: part.file.file_data, filename: part.file.filename }
    : part;
}

function callOf(call: unknown): Loose {
  return {
    type: "tool-call",
    toolCallId: valueAt(call, "/id"),
    toolName: valueAt(call, "/function/name"),
    input: argumentsOf(valueAt(call, "/function/arguments")),
  };
}

/** Servers refuse a history whose arguments are not an object, so broken ones are kept as text in one. */
function argumentsOf(given: unknown): unknown {
  if (typeof given !== "string") return given ?? {};
  try {
    return JSON.parse(given.trim() || "{}");
  } catch {
    return { arguments: given };
  }
}

function outputOf(content: unknown): Loose {
  const isText = (part: unknown) => isObject(part) && part.type === "text";
  if (Array.isArray(content) && content.every(isText))
    return { type: "text", value: content.map((part: Loose) => part.text).join("\n") };
  return { type: typeof content === "object" ? "json" : "text", value: content ?? "" };
}
