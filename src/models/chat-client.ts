// The client for `openai-compatible`. The AI SDK's takes over ten times the CPU to stream a short
// reply, and refuses or hides much of what these servers send.
import { StringDecoder } from "node:string_decoder";
import { createParser, type EventSourceParser } from "eventsource-parser";
import { fault } from "../contract/faults.ts";
import { idempotencyHeader } from "../support/http.ts";
import { isObject, parsedOrText } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { chatBody } from "./chat-body.ts";
import { type Completion, completionReader } from "./chat-reply.ts";
import { classifyResponse } from "./classify.ts";
import { errorIn } from "./error-body.ts";
import { type GrowingReply, growReply } from "./growing-reply.ts";
import type { Answered, Client, ProviderOptions } from "./model.ts";
import { type Post, post } from "./post.ts";
import { MAX_REDIRECTS, redirected } from "./redirects.ts";
import { type Sent, unlessTrimmed } from "./trimmed-chat.ts";

export interface ChatServer {
  name: string;
  baseUrl: string;
  /** In lower case. */
  headers: Record<string, string>;
  providerOptions: ProviderOptions;
}

/** How long a server has to end its response after `[DONE]`. */
const LINGER_MS = 1000;
/** A comment, or `data`, `event`, `error`, `id` or `retry`. */
const STARTS_A_FIELD = /^[:deir]/;

export function chatClient({ name, baseUrl, headers, providerOptions }: ChatServer): Client {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/chat/completions`;
  const always = {
    "content-type": "application/json",
    "accept-encoding": "identity",
    "user-agent": "mendloop",
    ...headers,
  };
  const server = { name, providerOptions, url };
  return async (request, context) => {
    const sent: Sent = {
      url: url.href,
      headers: { ...always, ...idempotencyHeader(request.key) },
      body: JSON.stringify(chatBody(server, request, context)),
    };
    const answered = await growReply(request, context, (reply) =>
      exchange(reply, sent, { ...sent, url, signal: reply.signal, patienceMs: context.deadlineMs }),
    );
    return unlessTrimmed(answered, request, name, sent);
  };
}

async function exchange(
  reply: GrowingReply,
  sent: Sent,
  request: Post,
  hops = 0,
): Promise<Answered> {
  const response = { status: 0, headers: {} as Record<string, string>, url: request.url.href };
  const read = completionReader(reply);
  const failure = (body: unknown) => reply.failure(classifyResponse({ ...response, body }));
  let linger: NodeJS.Timeout | undefined;

  /** Adds a completion or a chunk to the reply, or returns the fault that came in its place. */
  const take = (json: string, whole: boolean): Answered | undefined => {
    const [completion] = [parsedOrText(json)].flat() as Completion[];
    if (!isObject(completion)) return unreadable(json);
    sent.fingerprint ??= (completion as Completion).system_fingerprint;
    try {
      read(completion);
    } catch {
      return unreadable(json);
    }
    if (errorIn(completion)) return failure(completion);
    return whole && !(completion as Completion).choices?.length ? unreadable(json) : undefined;
  };

  const body = bodyReader((data, event) => {
    if (reply.settled || !data.trim() || event === "ping") return;
    if (data.startsWith("[DONE]")) {
      linger = setTimeout(() => reply.close(), LINGER_MS).unref();
      return reply.settle(reply.whole());
    }
    const ended = event === "error" ? failure(data) : take(data, false);
    if (ended) reply.stop(ended);
  });
  await post(request, (status, headers) => {
    Object.assign(response, { status, headers });
    return body.receiver(status);
  });
  const text = body.end();
  clearTimeout(linger);

  const next = redirected(request, response.status, response.headers.location);
  if (next && hops < MAX_REDIRECTS) return exchange(reply, sent, { ...request, ...next }, hops + 1);
  if (response.status >= 300) return classifyResponse({ ...response, body: text });
  if (text === undefined) return reply.whole();
  reply.stopWatching();
  const failed = take(text, true);
  return failed ?? { ...reply.soFar(), finishReason: reply.finishReason, usage: reply.usage };
}

/** Reads a body as events or as text, by how it starts: servers label either one as the other. */
function bodyReader(onEvent: (data: string, event?: string) => void) {
  const decoder = new StringDecoder();
  let events: EventSourceParser | undefined;
  let text = "";
  const open = () =>
    createParser({
      onEvent: ({ data, event }) => onEvent(data, event),
      // llama.cpp has sent its errors in a field of their own.
      onError: ({ field, value = "" }) => field === "error" && onEvent(value, field),
    });
  return {
    receiver: (status: number) => (chunk: Uint8Array) => {
      let piece = decoder.write(chunk);
      if (!events && !text) {
        piece = piece.trimStart();
        if (status < 300 && STARTS_A_FIELD.test(piece)) events = open();
      }
      if (events) events.feed(piece);
      else text += piece;
    },
    /** The text, unless it was events. */
    end(): string | undefined {
      events?.feed("\n\n");
      return events ? undefined : text;
    },
  };
}

function unreadable(text: string): Answered {
  return fault("connection_lost", `The server's answer is not a completion: ${quote(text, 200)}`);
}
