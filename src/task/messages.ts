// Chat messages as users write them, in the AI SDK's form or OpenAI's, and as histories keep them.
import { z } from "zod";
import type { Message, Part } from "../contract/messages.ts";
import { parseOrExplain } from "../support/parse.ts";
import { fromOpenAi } from "./openai-messages.ts";

/** A message as a task may give it. The AI SDK's `ModelMessage` is one. */
export interface GivenMessage {
  role: Message["role"];
  content: string | readonly (Part | { type: string })[];
}

/** Bytes become base64 and an address its text, as a prompt must be JSON to be recorded. */
const data = z.union(
  [
    z.string().min(1),
    z.instanceof(URL).transform(String),
    z.instanceof(Uint8Array).transform((bytes) => Buffer.from(bytes).toString("base64")),
    z.instanceof(ArrayBuffer).transform((bytes) => Buffer.from(bytes).toString("base64")),
  ],
  "expected a data URL, base64, an https address or bytes",
);
const mediaType = z.string().optional();
const providerOptions = z.record(z.string(), z.record(z.string(), z.unknown())).optional();
const call = { toolCallId: z.string(), toolName: z.string() };
const part = <Type extends string, Fields extends z.ZodRawShape>(type: Type, fields: Fields) =>
  z.object({ type: z.literal(type), ...fields, providerOptions });

const partSchema = z.discriminatedUnion("type", [
  part("text", { text: z.string() }),
  part("image", { image: data, mediaType }),
  part("file", { data, mediaType, filename: z.string().optional() }),
  part("reasoning", { text: z.string() }),
  part("tool-call", { ...call, input: z.unknown() }),
  part("tool-result", {
    ...call,
    output: z.object({
      type: z.enum(["text", "json", "error-text", "error-json", "content"]),
      value: z.unknown(),
    }),
  }),
]);

const PARTS_OF = {
  system: ["text"],
  user: ["text", "image", "file"],
  assistant: ["text", "reasoning", "file", "tool-call"],
  tool: ["tool-result"],
};

const messageSchema = z
  .object({
    role: z.enum(["system", "user", "assistant", "tool"]),
    content: z.union([z.string(), z.array(partSchema)], "expected text or a list of parts"),
  })
  .superRefine(({ role, content }, context) => {
    const types = typeof content === "string" ? ["text"] : content.map(({ type }) => type);
    const stray = types.find((type) => !PARTS_OF[role].includes(type));
    const message = `a ${role} turn takes ${PARTS_OF[role].join(", ")} parts, not ${stray}`;
    if (stray) context.addIssue({ code: "custom", path: ["content"], message });
  });

const messagesSchema = z.array(messageSchema).min(1);

/** Throws a `UsageError`, which begins with `source`, unless they are messages. */
export function toMessages(given: unknown, source: string): Message[] {
  const messages = parseOrExplain(messagesSchema, fromOpenAi(given), source) as Message[];
  return messages.map(({ role, content }) => ({ role, content: asTextIfPlain(role, content) }));
}

function asTextIfPlain(role: Message["role"], content: Message["content"]): Message["content"] {
  if (typeof content === "string") return content;
  const texts = content.flatMap((each) =>
    each.type === "text" && (!each.providerOptions || role === "system") ? [each.text] : [],
  );
  return texts.length === content.length ? texts.join("\n") : content;
}
