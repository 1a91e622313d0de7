import type { ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import type { Runner } from "../client.ts";
import type { Outcome } from "../contract/outcome.ts";
import { succeeded } from "../contract/status.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { redactDiagnostic } from "../support/secrets.ts";
import { clip } from "../support/text.ts";
import type { Admission } from "./admission.ts";
import { readBody } from "./body.ts";
import { completionOf, errorOf, eventsOf } from "./chat-answer.ts";
import { type ChatRequest, KEY_HEADER, readChatRequest } from "./chat-request.ts";
import { errorBody, invalidRequest, Refusal } from "./errors.ts";
import { bearsKey, KEY_VARIABLE } from "./key.ts";
import { listModels } from "./models.ts";
import type { GatewaySettings, GatewayTask } from "./task.ts";

export interface GatewayParts extends Pick<GatewaySettings, "upstream"> {
  /** It serves `task`. */
  runner: Runner;
  task: GatewayTask;
  key: string;
  admission: Admission;
}

type Env = { Bindings: HttpBindings };

export function gatewayRoutes(parts: GatewayParts): Hono<Env> {
  const { upstream, key, admission } = parts;
  return new Hono<Env>()
    .get("/health", (context) => context.json({ status: "ok" }))
    .use((context, next) => {
      if (bearsKey(context.req.header("authorization"), key)) return next();
      const message = `Send the gateway's key as a bearer token. It is ${KEY_VARIABLE}, or the one that the gateway printed.`;
      context.header("WWW-Authenticate", "Bearer");
      throw invalidRequest({ code: "invalid_api_key", message }, 401);
    })
    .get("/v1/models", async (context) => context.json(await listModels(upstream)))
    .post("/v1/chat/completions", (context) => admission.admit(() => complete(context, parts)))
    .notFound(({ req: { method, path } }) => {
      const message = `The gateway has POST /v1/chat/completions and GET /v1/models, but not ${method} ${clip(path, 100)}.`;
      throw invalidRequest({ code: "unknown_url", message }, 404);
    })
    .onError((error, context) => {
      const { fields, status } = error instanceof Refusal ? error : noOutcome(error);
      if (status === 429 || status === 503) context.header("Retry-After", "1");
      return context.json(errorBody(fields), status);
    });
}

async function complete(context: Context<Env>, parts: GatewayParts): Promise<Response> {
  const disconnected = disconnection(context.env.outgoing);
  const body = await readBody(context.env.incoming);
  const incoming = { body, header: (name: string) => context.req.header(name) };
  const { run, stream } = readChatRequest(incoming, parts.task, parts.upstream.name);
  const signal = run.id === undefined ? disconnected : undefined;
  const outcome = await outcomeOf({ ...run, signal }, parts);
  if (!succeeded(outcome))
    return context.json(errorOf(outcome), outcome.status === "failed" ? 424 : 422);
  const completion = completionOf(outcome, run.input);
  if (!stream) return context.json(completion);
  return context.body(eventsOf(completion, stream.withUsage), 200, {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-cache",
  });
}

async function outcomeOf(
  run: ChatRequest["run"],
  { runner, task }: GatewayParts,
): Promise<Outcome> {
  try {
    return await runner.run(task, run);
  } catch (error) {
    // The request has been checked, so only its id can be wrong.
    if (!(error instanceof UsageError) || run.id === undefined) throw error;
    const message = `${KEY_HEADER}: ${error.message}`;
    throw invalidRequest({ code: "idempotency_key_reused", message, param: KEY_HEADER });
  }
}

function disconnection(response: ServerResponse): AbortSignal {
  const gone = new AbortController();
  if (response.destroyed) gone.abort();
  response.once("close", () => response.writableEnded || gone.abort());
  return gone.signal;
}

/** The model may have been called by now, and clients would repeat the request after a 5xx. */
function noOutcome(error: Error): Refusal {
  const message = redactDiagnostic(messageOf(error));
  return new Refusal(424, { type: "failed", code: "no_outcome", message });
}
