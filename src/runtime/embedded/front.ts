// The owner's way in over HTTP. Its token lasts as long as the process, so one that leaks into a
// log, or to a program that later takes the port, is soon worth nothing.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../support/errors.ts";
import { answerAsCodec, relayToUi } from "./front-routes.ts";
import { LOOPBACK } from "./process.ts";
import type { EmbeddedServer } from "./server.ts";

/** Any port will do, as an SSH tunnel may change it. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost|\[::1])(:\d+)?$/;
const CODEC_PATH = /^\/codec\/([^/]+)\/(?:(.+)\/)?(encode|decode)$/;

export interface Front {
  /** Temporal UI, with payloads unsealed. */
  uiUrl: string;
  /** A Temporal codec server. To encode, add `/` and the workflow's id. */
  codecUrl: string;
  close(): void;
}

export async function openFront(embedded: EmbeddedServer): Promise<Front> {
  const token = randomBytes(24).toString("hex");
  const server = createServer((request, response) => {
    answer(embedded, token, request, response).catch((error: unknown) =>
      response.headersSent ? response.destroy() : refuse(response, 502, messageOf(error)),
    );
  });
  await once(server.listen(0, LOOPBACK).unref(), "listening");
  const origin = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return {
    uiUrl: `${origin}/?token=${token}`,
    codecUrl: `${origin}/codec/${token}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function answer(
  embedded: EmbeddedServer,
  token: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { host = "", origin = `http://${host}`, cookie = "" } = request.headers;
  // A browser sends the cookie from a page on any port of this machine, so the origin matters too.
  if (!LOCAL_HOST.test(host) || origin !== `http://${host}`)
    return refuse(response, 403, "This address answers only as 127.0.0.1 or localhost.");

  const url = new URL(`http://${LOOPBACK}${request.url}`);
  const [, inPath, workflowId, direction] = CODEC_PATH.exec(url.pathname) ?? [];
  const cookieName = `mendloop-${request.socket.localPort}`;
  const inCookie = new RegExp(`(?:^|; )${cookieName}=(\\w+)`).exec(cookie)?.[1];
  const inQuery = url.searchParams.get("token");
  if (![inPath, inCookie, inQuery].some((offered) => isSame(offered, token)))
    return refuse(response, 401, 'Open the link that "mendloop ui" prints, with its token.');

  if (direction) {
    const id = workflowId && decodeURIComponent(workflowId);
    return answerAsCodec(embedded, direction, id, request, response);
  }
  response.setHeader("Set-Cookie", `${cookieName}=${token}; Path=/; HttpOnly; SameSite=Strict`);
  response.setHeader("Referrer-Policy", "same-origin");
  url.searchParams.delete("token");
  return relayToUi(embedded, url.pathname + url.search, request, response);
}

function isSame(offered: string | null | undefined, token: string): boolean {
  const bytes = Buffer.from(offered ?? "");
  return bytes.length === token.length && timingSafeEqual(bytes, Buffer.from(token));
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "Content-Type": "text/plain" }).end(`${message}\n`);
}
