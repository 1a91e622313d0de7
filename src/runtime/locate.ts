import { resolve } from "node:path";
import { loadClientConnectConfig } from "@temporalio/envconfig";
import type { NativeConnectionOptions } from "@temporalio/worker";
import { blaming } from "../support/errors.ts";
import { homeDirectory } from "../support/paths.ts";
import { type EmbeddedServer, leaseServer } from "./embedded/server.ts";
import { isAddressOf } from "./embedded/state.ts";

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
  const configured = connection || home !== undefined ? undefined : configuredServer();
  const named =
    connection ?? (configured?.connectionOptions.address && configured.connectionOptions);
  const folder = resolve(home ?? homeDirectory());
  const wanted = namespace ?? configured?.namespace ?? "default";
  // Named by its address, the home's own server still needs the home's key.
  const isHomes = () => !named || (wanted === "default" && isAddressOf(folder, named.address));
  const embedded = isHomes() ? await leaseServer(folder) : undefined;
  // The home's server has moved if another took its port while it was stopped.
  if (named && !(embedded && isHomes())) {
    await embedded?.release();
    return { connection: named, namespace: wanted };
  }
  return { connection: { address: embedded!.address }, namespace: "default", embedded };
}

const configuredServer = () => blaming("Temporal's configuration", loadClientConnectConfig);
