// Scripted HTTP servers on loopback, which log what they see.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { dialectOf } from "./dialects.ts";

/**
 * `script` is a list of answers or a function of the request. An answer may have `after` (ms), and
 * `hang`, `reset` or `http` (with `body` and `headers`); any other goes through `render`.
 */
async function scriptedServer(script, render, { keepBodies = true, eventsFor, ...usual } = {}) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const raw = await text(incoming).catch(() => undefined);
    if (raw === undefined) return;
    const { method, url, headers } = incoming;
    const request = { at: Date.now(), method, url, key: headers["idempotency-key"]?.slice(1, -1) };
    const whole = Object.assign(keepBodies ? request : { ...request }, {
      headers,
      raw,
      body: raw ? JSON.parse(raw) : undefined,
    });
    const index = requests.push(request) - 1;
    response.on("close", () =>
      Object.assign(request, { endedAt: Date.now(), aborted: !response.writableFinished }),
    );

    const scripted = typeof script === "function" ? await script(whole, index) : script[index];
    const answer = { ...usual, ...(typeof scripted === "string" ? { reply: scripted } : scripted) };
    if (answer.after) await sleep(answer.after);
    if (answer.hang) return;
    if (answer.reset) return void incoming.socket.destroy();
    const events = !answer.http && eventsFor?.(answer, whole);
    if (events) {
      request.answeredAt = Date.now();
      return sendEvents(response, events, answer, request);
    }
    if (answer.loop || answer.cut === "stall") return;
    const [status, body] = answer.http
      ? [answer.http, answer.body ?? { error: { message: "scripted" } }]
      : render(answer, whole);
    request.answeredAt = Date.now();
    response.writeHead(status, { "content-type": "application/json", ...answer.headers });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  server.keepAliveTimeout = 120_000;
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  const close = () => server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export async function schedulerServer(script = []) {
  const server = await scriptedServer(script, (_answer, { key }) => [201, { job: key }]);
  return { ...server, url: `${server.origin}/jobs` };
}

/**
 * Speaks OpenAI's chat completions, and other providers' APIs on their own paths. An answer has `reply`,
 * `reasoning`, `toolCalls`, `finishReason` and `usage`. It is streamed if the request asks, in one
 * write unless it has some of these, which `options` may also give for every answer:
 *
 * - `ignoreStream`: answer plain JSON all the same
 * - `chunk`: characters in a piece (default: all); `every`: ms between events
 * - `thinkFor`: ms of silence after the opening event
 * - `loop`: text to repeat for ever after the reply, or in the last call's arguments. Unstreamed, the server hangs.
 * - `cut`: in place of the finish, `"stall"`, `"end"` or `"reset"`; `keepAlive`: ms between comments in a stall
 * - `streamError`: an event to send in place of the finish
 * - `events`: the very events to send, as objects or as raw text
 *
 * A request's `sent` counts the events that were written.
 */
export async function modelServer(script, options) {
  const render = (answer, request) => [200, dialectOf(request).whole(answer, request)];
  const eventsFor = (answer, request) => {
    const asked = request.body?.stream || request.url.includes(":streamGenerateContent");
    if (!asked || answer.ignoreStream) return undefined;
    return answer.events ? { pieces: answer.events } : dialectOf(request).events(answer, request);
  };
  const server = await scriptedServer(script, render, { ...options, eventsFor });
  const baseUrl = `${server.origin}/v1`;
  return { ...server, baseUrl, model: { provider: "openai-compatible", name: "mock", baseUrl } };
}

const frame = (event) =>
  typeof event === "string"
    ? event
    : `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;

async function sendEvents(response, { opening = [], pieces, more, closing = [] }, answer, request) {
  const { every, thinkFor, loop, cut, keepAlive, streamError } = answer;
  const ending = streamError ? [streamError] : cut ? [] : closing;
  response.writeHead(200, { "content-type": "text/event-stream", ...answer.headers });
  if (!every && !thinkFor && !loop && !cut) {
    const events = [...opening, ...pieces, ...ending];
    request.sent = events.length;
    return void response.end(events.map(frame).join(""));
  }
  request.sent = 0;
  const send = async (events, pauseMs = every) => {
    for (const event of events) {
      if (response.destroyed) return;
      request.sent += 1;
      await new Promise((written) => response.write(frame(event), written));
      if (pauseMs) await sleep(pauseMs);
    }
  };
  await send(opening);
  if (thinkFor) await sleep(thinkFor);
  await send(pieces);
  while (loop && !response.destroyed) await send([more(loop)], every ?? 1);
  await send(ending);
  while (keepAlive && !response.destroyed) await send([": keep-alive\n\n"], keepAlive);
  if (cut === "reset") response.destroy();
  else if (cut !== "stall") response.end();
}

/** All the text of a chat request. */
export const promptOf = ({ body }) =>
  body.messages
    .map(({ content }) =>
      Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? ""),
    )
    .join("\n");
