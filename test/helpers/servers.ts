// Scripted HTTP servers on loopback, which log what they see.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * `script` is a list of answers or a function of the request. An answer may have `after` (ms), and
 * `hang`, `reset` or `http` (with `body` and `headers`); any other goes through `render`.
 */
async function scriptedServer(script, render, { keepBodies = true } = {}) {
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
    const answer = typeof scripted === "string" ? { reply: scripted } : (scripted ?? {});
    if (answer.after) await sleep(answer.after);
    if (answer.hang) return;
    if (answer.reset) return void incoming.socket.destroy();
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

/** Speaks OpenAI's chat completions, and Anthropic's messages on their own path. */
export async function modelServer(script, options) {
  const render = (answer, request) => [
    200,
    request.url.endsWith("/messages") ? anthropic(answer) : openai(answer),
  ];
  const server = await scriptedServer(script, render, options);
  const baseUrl = `${server.origin}/v1`;
  return { ...server, baseUrl, model: { provider: "openai-compatible", name: "mock", baseUrl } };
}

const argumentsOf = (call) =>
  typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments);

function openai({ reply = null, toolCalls, finishReason, message, usage = [100, 20] }) {
  const tool_calls = toolCalls?.map((call, index) => ({
    id: `call_${index}`,
    type: "function",
    function: { name: call.name, arguments: argumentsOf(call) },
  }));
  return {
    id: "chatcmpl-1",
    object: "chat.completion",
    created: 1,
    model: "mock",
    choices: [
      {
        index: 0,
        message: { role: "assistant", content: reply, tool_calls, ...message },
        finish_reason: finishReason ?? (toolCalls ? "tool_calls" : "stop"),
      },
    ],
    usage: usage && {
      prompt_tokens: usage[0],
      completion_tokens: usage[1],
      total_tokens: usage[0] + usage[1],
    },
  };
}

function anthropic({ reply, toolCalls = [], finishReason = "end_turn" }) {
  const calls = toolCalls.map(({ name, arguments: input }, index) => ({
    type: "tool_use",
    id: `toolu_${index}`,
    name,
    input,
  }));
  const usage = {
    input_tokens: 60,
    cache_read_input_tokens: 30,
    cache_creation_input_tokens: 10,
    output_tokens: 20,
  };
  return {
    type: "message",
    content: [...(reply ? [{ type: "text", text: reply }] : []), ...calls],
    stop_reason: finishReason,
    usage,
  };
}

/** All the text of a chat request. */
export const promptOf = ({ body }) =>
  body.messages
    .map(({ content }) =>
      Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? ""),
    )
    .join("\n");
