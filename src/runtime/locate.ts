import { loadClientConnectConfig } from "@temporalio/envconfig";
import type { NativeConnectionOptions } from "@temporalio/worker";
import { messageOf, UsageError } from "../support/errors.ts";
import { homeDirectory } from "../support/paths.ts";
import { type EmbeddedServer, leaseServer } from "./embedded/server.ts";

export interface ServerOptions {
  /** A server to use. Default: Temporal's usual variables and profile, else the embedded server. */
  connection?: NativeConnectionOptions;
  namespace?: string;
  /** Where the embedded server keeps its state. Default: MENDLOOP_HOME, else `.mendloop`. */
  home?: string;
}

export interface Located {
  connection: NativeConnectionOptions;
  namespace: string;
  embedded?: EmbeddedServer;
}

/** Finds the server to use, and starts the embedded one if that is it. */
export async function locateServer({
  connection,
  namespace,
  home,
}: ServerOptions): Promise<Located> {
  if (connection) return { connection, namespace: namespace ?? "default" };
  const configured = home === undefined ? configuredServer() : undefined;
  if (configured?.connectionOptions.address) {
    return {
      connection: configured.connectionOptions,
      namespace: namespace ?? configured.namespace ?? "default",
    };
  }
  const embedded = await leaseServer(home ?? homeDirectory());
  return { connection: { address: embedded.address }, namespace: "default", embedded };
}

function configuredServer() {
  try {
    return loadClientConnectConfig();
  } catch (error) {
    throw new UsageError(`Temporal's configuration: ${messageOf(error)}`);
  }
}
