import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, UsageError } from "../support/errors.ts";
import { Admission } from "./admission.ts";
import { type GatewayParts, gatewayRoutes } from "./routes.ts";

export interface GatewayOptions extends Omit<GatewayParts, "admission"> {
  host: string;
  /** 0 takes any free port. */
  port: number;
  maxInFlight: number;
}

export interface Gateway {
  /** What a client takes as its base URL. */
  url: string;
  /** Takes no new requests, and answers those in flight. */
  stop(): Promise<void>;
}

/** Longer than clients and proxies keep an idle connection, so that none sends on one that is closing. */
const KEEP_ALIVE_MS = 620_000;
/** Room for a harness that opens all its connections at once. */
const BACKLOG = 4096;
/** How long a slow client has to read its answer, once a stopping gateway has written them all. */
const LAST_READS_MS = 5000;

export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { host, port, maxInFlight, ...parts } = options;
  const admission = new Admission(maxInFlight);
  const routes = gatewayRoutes({ ...parts, admission });
  const listener = getRequestListener(routes.fetch, {
    // It would replace the global Request and Response, which the providers use too.
    overrideGlobalObjects: false,
    // It would close the connection of a refused upload, which the client may be about to reuse.
    autoCleanupIncoming: false,
  });
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    response.once("close", () => server.listening || server.closeIdleConnections());
    void listener(request, response);
  });
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  } catch (error) {
    throw new UsageError(`${messageOf(error)}; choose another --port or --host`);
  }
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/v1`,
    async stop() {
      const closed = once(server.close(), "close");
      await admission.close();
      const impatience = setTimeout(() => server.closeAllConnections(), LAST_READS_MS);
      await closed.finally(() => clearTimeout(impatience));
    },
  };
}
