// One POST at the least cost: a fifth of the CPU time of `fetch`, which builds web streams for each.
import type { Dispatcher } from "undici";
import { FETCH_PATIENCE_MS, fetchFor } from "../support/long-fetch.ts";

export interface Post {
  url: URL;
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
  /** How long the server may take to answer. */
  patienceMs: number;
}

/** Is given a response's status and headers, and returns what to give each chunk of its body to. */
export type Receiver = (
  status: number,
  headers: Record<string, string>,
) => (chunk: Uint8Array) => void;

const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

/** Resolves at the end of the body, and follows no redirect. */
export function post(request: Post, receive: Receiver): Promise<void> {
  const dispatcher = dispatcherBehindFetch();
  return dispatcher ? postThrough(dispatcher, request, receive) : postByFetch(request, receive);
}

/** None if the program has replaced `fetch`, as a mock or a tracer does to see every request. */
function dispatcherBehindFetch(): Dispatcher | undefined {
  if (!String(fetch).includes("internal/deps/undici")) return undefined;
  const globals = globalThis as { [GLOBAL_DISPATCHER]?: Dispatcher };
  // Node installs its dispatcher when a part of fetch is first used.
  if (!globals[GLOBAL_DISPATCHER]) new Headers().has("any");
  return globals[GLOBAL_DISPATCHER];
}

function postThrough(
  dispatcher: Dispatcher,
  { url, headers, body, signal, patienceMs }: Post,
  receive: Receiver,
): Promise<void> {
  const timeouts = patienceMs < FETCH_PATIENCE_MS ? {} : { headersTimeout: 0, bodyTimeout: 0 };
  const target = { origin: url.origin, path: url.pathname + url.search };
  return new Promise((resolve, reject) => {
    let take: ReturnType<Receiver>;
    dispatcher.dispatch(
      { ...target, method: "POST", headers, body, ...timeouts },
      {
        onConnect(abort) {
          if (signal.aborted) abort();
          else signal.addEventListener("abort", () => abort(), { once: true });
        },
        onHeaders(status, pairs) {
          if (status >= 200) take = receive(status, headersOf(pairs));
          return true;
        },
        onData(chunk) {
          take(chunk);
          return true;
        },
        onComplete: () => resolve(),
        onError: reject,
      },
    );
  });
}

function headersOf(pairs: Buffer[]): Record<string, string> {
  const headers: Record<string, string> = {};
  for (let at = 0; at < pairs.length; at += 2)
    headers[pairs[at]!.toString().toLowerCase()] = pairs[at + 1]!.toString("latin1");
  return headers;
}

async function postByFetch({ url, patienceMs, ...init }: Post, receive: Receiver): Promise<void> {
  const response = await fetchFor(patienceMs)(url.href, {
    ...init,
    method: "POST",
    redirect: "manual",
  });
  const take = receive(response.status, Object.fromEntries(response.headers));
  for await (const chunk of response.body ?? []) take(chunk as Uint8Array);
}
