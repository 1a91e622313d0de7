// Ollama fits a chat into its context by dropping old messages, and then the start of the prompt.
// It answers 200, and its OpenAI-compatible API has no way to forbid that.
import { LRUCache } from "lru-cache";
import { fault } from "../contract/faults.ts";
import type { Message } from "../contract/messages.ts";
import { attachmentTokens } from "./attachment-tokens.ts";
import { textIn } from "./chat-messages.ts";
import { isCutOff } from "./finish-reasons.ts";
import type { Answered, ModelRequest } from "./model.ts";

/** The request that was answered. */
export interface Sent {
  url: string;
  headers: Record<string, string>;
  body: string;
  /** The answer's `system_fingerprint`. */
  fingerprint?: string;
}

/** Nobody runs a model with less context, so a chat of fewer bytes is not looked into. */
const LEAST_CONTEXT = 256;
const LEAST_USUAL_CONTEXT = 2048;
const TEMPLATE_TOKENS_A_MESSAGE = 16;
const QUESTION_MS = 2000;

const contexts = new LRUCache<string, { tokens?: number }>({ max: 100, ttl: 10_000 });

/** The answer, unless it is Ollama's to a chat of which the model saw only a part. */
export async function unlessTrimmed(
  answered: Answered,
  request: ModelRequest,
  model: string,
  sent: Sent,
): Promise<Answered> {
  if (sent.fingerprint !== "fp_ollama" || "kind" in answered) return answered;
  const { messages, signal } = request;
  const { usage, finishReason } = answered;
  const counted = usage?.inputTokens;
  const written = isCutOff(finishReason) ? 0 : (usage?.outputTokens ?? 0);
  // No tokenizer makes more than a token of a byte, or less than a token of a word.
  const most = mostTokens(messages) + JSON.stringify(request.tools).length;
  if (most + written < LEAST_CONTEXT) return answered;
  const least = messages.reduce((sum, message) => sum + wordsIn(message), 0);
  const droppable = messages.slice(0, -1).filter(({ role }) => role !== "system");
  const fewerThanSent = counted !== undefined && counted + (usage?.cachedInputTokens ?? 0) < least;

  const context = await contextOf(model, sent, signal);
  const isTrimmed = async () => {
    if (context === undefined) {
      if (counted === undefined || most < LEAST_USUAL_CONTEXT) return false;
      if (fewerThanSent) return droppable.length > 0 || counted >= LEAST_CONTEXT;
      return counted >= LEAST_USUAL_CONTEXT && Number.isInteger(Math.log2(counted));
    }
    // When the reply fills the context, half of the prompt is dropped to make room.
    if (counted !== undefined && counted + written >= context) return true;
    if (most <= context) return false;
    if (least > context) return true;
    if (droppable.length === 0) return fewerThanSent && counted >= context / 4;
    if (counted !== undefined && counted + mostTokens(droppable) < context) return false;
    return (await lacksMessage(messages, sent, signal)) ?? fewerThanSent;
  };
  if (!(await isTrimmed())) return answered;
  const size = context === undefined ? "" : ` of ${context} tokens`;
  const message = `Ollama trimmed the chat to fit the model's context${size}, so the model did not see all of it. Raise OLLAMA_CONTEXT_LENGTH or the model's num_ctx, or send less.`;
  return { ...fault("context_overflow", message), usage };
}

const textOf = ({ content }: Message) =>
  typeof content === "string" ? content : textIn(content, "text");

function mostTokens(messages: Message[]): number {
  const tokens = messages.flatMap(({ content }) =>
    typeof content === "string"
      ? Buffer.byteLength(content)
      : content.map((part) => attachmentTokens(part) || Buffer.byteLength(JSON.stringify(part))),
  );
  return tokens.reduce((sum, each) => sum + each, messages.length * TEMPLATE_TOKENS_A_MESSAGE);
}

function wordsIn(message: Message): number {
  const text = textOf(message);
  // Templates leave out the thinking of earlier turns.
  const shown = message.role === "assistant" ? text.split("</think>").at(-1)! : text;
  let words = 0;
  for (const word = /\S+/g; word.test(shown);) words += 1;
  return words;
}

/** The context that the model is loaded with, if Ollama's own API is in reach. */
async function contextOf(model: string, sent: Sent, signal: AbortSignal) {
  if (!sent.url) return undefined;
  const url = new URL(sent.url);
  url.pathname = url.pathname.replace(/(\/v1)?\/chat\/completions$/, "/api/ps");
  const key = `${url.href} ${model}`;
  const known = contexts.get(key);
  if (known) return known.tokens;
  type Running = { models?: { name?: string; context_length?: number }[] };
  const { models } = await question<Running>(url.href, { headers: sent.headers }, signal);
  const names = [model.toLowerCase(), `${model.toLowerCase()}:latest`];
  const tokens = models?.find(({ name = "" }) =>
    names.includes(name.toLowerCase()),
  )?.context_length;
  contexts.set(key, { tokens });
  return tokens;
}

/** Has Ollama write out the prompt that it made of the chat, which runs no model. */
async function lacksMessage(messages: Message[], sent: Sent, signal: AbortSignal) {
  const onlyRender = { _debug_render_only: true, stream: false, max_tokens: 1 };
  const body = JSON.stringify({ ...JSON.parse(sent.body), ...onlyRender });
  const headers = new Headers(sent.headers);
  headers.delete("idempotency-key");
  type Rendered = { _debug_info?: { rendered_template?: string } };
  const rendered = await question<Rendered>(sent.url, { method: "POST", headers, body }, signal);
  const prompt = rendered._debug_info?.rendered_template;
  if (!prompt) return undefined;
  const texts = messages
    .filter(({ role }) => role === "user")
    .flatMap(({ content }) =>
      typeof content === "string" ? content : content.map((part) => textIn([part], "text")),
    )
    .map((text) => text.trim());
  // A template that rewrites its messages shows nothing either way.
  if (messages.at(-1)?.role === "user" && !prompt.includes(texts.at(-1)!)) return undefined;
  let at = 0;
  return texts.some((text) => {
    const found = prompt.indexOf(text, at);
    at = found + text.length;
    return found === -1;
  });
}

async function question<Answer>(url: string, init: RequestInit, signal: AbortSignal) {
  try {
    const patience = AbortSignal.any([signal, AbortSignal.timeout(QUESTION_MS)]);
    const response = await fetch(url, { ...init, signal: patience, redirect: "error" });
    return ((await response.json()) ?? {}) as Partial<Answer>;
  } catch {
    return {} as Partial<Answer>;
  }
}
