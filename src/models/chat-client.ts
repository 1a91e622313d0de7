// The client for `openai-compatible`. The AI SDK's takes over ten times the CPU to stream a short
// reply, and refuses or hides much of what these servers send.
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { fault } from "../contract/faults.ts";
import { idempotencyHeader } from "../support/http.ts";
import { isObject } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { chatBody } from "./chat-body.ts";
import { type Completion, completionReader } from "./chat-reply.ts";
import { classifyResponse } from "./classify.ts";
import { type GrowingReply, growReply } from "./growing-reply.ts";
import type { Answered, Client, ProviderOptions } from "./model.ts";
import { type Post, post } from "./post.ts";
import { MAX_REDIRECTS, redirected } from "./redirects.ts";

export interface ChatServer {
  name: string;
  baseUrl: string;
  /** In lower case. */
  headers: Record<string, string>;
  providerOptions: ProviderOptions;
}

/** How long a server has to end its response after `[DONE]`. */
const LINGER_MS = 1000;

export function chatClient({ name, baseUrl, headers, providerOptions }: ChatServer): Client {
  const url = new URL(baseUrl);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/chat/completions`;
  const always = { "content-type": "application/json", "user-agent": "mendloop", ...headers };
  return (request, timing) => {
    const body = JSON.stringify(chatBody(name, request, providerOptions));
    return growReply(request, timing, (reply) =>
      exchange(reply, {
        url,
        headers: { ...always, ...idempotencyHeader(request.key) },
        body,
        signal: reply.signal,
        patienceMs: timing.deadlineMs,
      }),
    );
  };
}

async function exchange(reply: GrowingReply, request: Post, hops = 0): Promise<Answered> {
  const response = { status: 0, headers: {} as Record<string, string>, url: request.url.href };
  const read = completionReader(reply);
  const decoder = new StringDecoder();
  let events: ReturnType<typeof createParser> | undefined;
  let plain: boolean | undefined;
  let text = "";
  let linger: NodeJS.Timeout | undefined;

  /** Returns the fault, if that is what the JSON holds. */
  const take = (json: string): Answered | undefined => {
    const completion = completionIn(json);
    if (!completion)
      return fault("connection_lost", `The server's answer is not JSON: ${quote(json, 200)}`);
    read(completion);
    const failed = completion.error ?? completion.choices?.[0]?.error;
    if (!failed && completion.choices && completion.object !== "error") return undefined;
    if (!failed && events && completion.object !== "error") return undefined;
    return { ...classifyResponse({ ...response, body: json }), usage: reply.usage };
  };

  const onEvent = ({ event, data }: { event?: string; data: string }) => {
    if (reply.settled || !data.trim() || event === "ping") return;
    if (event === "error") return reply.stop(classifyResponse({ ...response, body: data }));
    if (data.startsWith("[DONE]")) {
      linger = setTimeout(() => reply.close(), LINGER_MS);
      return reply.settle(reply.whole());
    }
    const failure = take(data);
    if (failure) reply.stop(failure);
  };
  // llama.cpp has sent its errors in a field of their own.
  const onError = ({ field, value }: { field?: string; value?: string }) =>
    field === "error" && onEvent({ event: field, data: value ?? "" });

  await post(request, (status, headers) => {
    Object.assign(response, { status, headers });
    if (status >= 300) plain = true;
    return (chunk) => {
      const piece = decoder.write(chunk);
      // What a server calls its body says less than how the body starts.
      if (plain === undefined && piece.trim()) plain = !/^\s*(:|[deir])/.test(piece);
      if (plain) text += piece;
      else if (plain === false) (events ??= createParser({ onEvent, onError })).feed(piece);
    };
  }).finally(() => clearTimeout(linger));

  const next = redirected(request, response.status, response.headers.location);
  if (next && hops < MAX_REDIRECTS) return exchange(reply, { ...request, ...next }, hops + 1);
  if (response.status >= 300) return classifyResponse({ ...response, body: text });
  if (events) {
    events.feed("\n\n");
    clearTimeout(linger);
    return reply.whole();
  }
  reply.stopWatching();
  return take(text) ?? { ...reply.soFar(), finishReason: reply.finishReason, usage: reply.usage };
}

function completionIn(json: string): Completion | undefined {
  try {
    const [completion] = [JSON.parse(json) as unknown].flat();
    return isObject(completion) ? completion : undefined;
  } catch {
    return undefined;
  }
}
