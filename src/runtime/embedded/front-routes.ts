// What the front does for a request that has shown its token.
import { once } from "node:events";
import { type IncomingMessage, request as httpRequest, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Payload } from "@temporalio/common";
import { isObject } from "../../support/json.ts";
import { LOOPBACK } from "./process.ts";
import { isSealed, seal, unseal } from "./seal.ts";
import type { EmbeddedServer } from "./server.ts";
import { readState } from "./state.ts";

/** A payload as Temporal's HTTP APIs write it, with its bytes in base64. */
interface JsonPayload {
  metadata: Record<string, string>;
  data?: string;
}

const readyUis = new Set<string>();

/** Temporal's protocol for codec servers, which its CLI speaks. */
export async function answerAsCodec(
  { key }: EmbeddedServer,
  direction: string,
  workflowId: string | undefined,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const context = workflowId
    ? { type: "workflow" as const, namespace: "default", workflowId }
    : undefined;
  const answer = mapPayloads(await text(request), (payload) => {
    if (direction === "encode") return seal(key, payload, context);
    return isSealed(payload) ? unseal(key, payload) : payload;
  });
  response.writeHead(200, { "Content-Type": "application/json" }).end(answer);
}

export async function relayToUi(
  { home, key }: EmbeddedServer,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { uiHost: host = LOOPBACK, uiPort: port } = readState(home)!;
  await awaitUi(`http://${host}:${port}`);
  const { "accept-encoding": _encodings, referer: _referer, ...headers } = request.headers;
  // The token is not for whoever may be listening there.
  headers.cookie = headers.cookie?.replaceAll(/mendloop-\d+=\w+(; )?/g, "") ?? "";
  const relayed = httpRequest({ host, port, path, method: request.method, headers });
  // The UI holds long polls open, and drops them when the page changes.
  response.on("close", () => relayed.destroy());
  const [[reply]] = (await Promise.all([
    once(relayed, "response"),
    pipeline(request, relayed),
  ])) as [[IncomingMessage], void];

  const { "set-cookie": cookies = [], "content-length": _length, ...kept } = reply.headers;
  response.appendHeader("Set-Cookie", cookies).writeHead(reply.statusCode!, kept);
  if (!kept["content-type"]?.startsWith("application/json")) return pipeline(reply, response);
  const opened = (payload: Payload) => {
    try {
      return isSealed(payload) ? unseal(key, payload) : payload;
    } catch {
      // One forged payload must not blank the page.
      return payload;
    }
  };
  response.end(mapPayloads(await text(reply), opened));
}

/** A new UI's first try to reach the server comes too early, and it waits a second before the next. */
async function awaitUi(origin: string): Promise<void> {
  const answers = () =>
    fetch(`${origin}/api/v1/system-info`).then(
      async (reply) => reply.ok && Boolean(await reply.text()),
      () => false,
    );
  for (let tries = 0; tries < 100 && !readyUis.has(origin); tries++) {
    if (await answers()) readyUis.add(origin);
    else await sleep(100);
  }
}

function mapPayloads(json: string, change: (payload: Payload) => Payload): string {
  const isPayload = (value: unknown): value is JsonPayload =>
    isObject(value) && isObject(value.metadata) && typeof value.metadata.encoding === "string";
  const revive = (_name: string, value: unknown) =>
    isPayload(value) ? toJson(change(fromJson(value))) : value;
  return json && JSON.stringify(JSON.parse(json, revive));
}

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

function fromJson({ metadata, data = "" }: JsonPayload): Payload {
  const toBytes = (base64: string) => Buffer.from(base64, "base64");
  return { metadata: mapValues(metadata, toBytes), data: toBytes(data) };
}

function toJson({ metadata, data }: Payload): JsonPayload {
  const toBase64 = (bytes: Uint8Array) => Buffer.from(bytes).toString("base64");
  return { metadata: mapValues(metadata ?? {}, toBase64), data: data ? toBase64(data) : undefined };
}
