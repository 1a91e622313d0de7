import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type { DataConverter } from "@temporalio/common";
import type { NativeConnection, WorkerInterceptors } from "@temporalio/worker";
import { messageOf } from "../support/errors.ts";
import { checkingIds } from "../temporal/ids.ts";
import { searchability } from "../temporal/search-attributes.ts";
import { type Front, openFront } from "./embedded/front.ts";
import { recordingStarts } from "./embedded/guard.ts";
import { type Protection, protectionOf } from "./embedded/protection.ts";
import { listUnsealed } from "./embedded/unsealed.ts";
import { type Located, locateServer, type ServerOptions } from "./locate.ts";

const READY_MS = 30_000;

export interface SessionOptions extends ServerOptions {
  /** Your own converter or codecs, to encrypt what histories hold. Clients and workers must agree. */
  dataConverter?: DataConverter;
  /** An address, such as `127.0.0.1:9464`, on which to serve Prometheus metrics. */
  metrics?: string;
}

/** A connection to a server that is ready for work. */
export interface Session {
  client: Client;
  connection: NativeConnection;
  connectionOptions: Located["connection"];
  namespace: string;
  address: string;
  /** How a message names the server. */
  name: string;
  /** The user's, and on the embedded server the home's seal too. */
  dataConverter?: DataConverter;
  /** Every worker that runs activities must have these. */
  interceptors?: WorkerInterceptors;
  /** Only the embedded server has these. Both addresses hold a token. */
  home?: string;
  uiUrl?: string;
  codecUrl?: string;
  /** Resolves once a run may begin. Workers can be made in the meantime. */
  settled: Promise<void>;
  /** Whether the namespace has mendloop's search attributes. It waits for `settled`. */
  searchable: () => Promise<boolean>;
  connectAgain(): Promise<NativeConnection>;
  close(): Promise<void>;
}

export async function openSession(options: SessionOptions = {}): Promise<Session> {
  // The server starts while the SDK loads.
  const { embedded, namespace, ...located } = await locateServer(options);
  const { address = "localhost:7233" } = located.connection;
  const { dataConverter, interceptors }: Protection = embedded
    ? protectionOf(embedded.home, embedded.key, options.dataConverter)
    : { dataConverter: options.dataConverter };
  let front: Front | undefined;
  const release = async () => {
    front?.close();
    await embedded?.release();
  };
  try {
    const [sdk, { sdkRuntime }, { prepareEmbedded }] = await Promise.all([
      import("../temporal/sdk.ts"),
      import("./sdk-runtime.ts"),
      import("./prepare.ts"),
    ]);
    sdkRuntime(options.metrics);
    front = embedded && (await openFront(embedded));
    await embedded?.listening;
    const connectAgain = () => sdk.NativeConnection.connect(located.connection);
    const connection = await patiently(embedded, connectAgain);
    const client: Client = new sdk.Client({
      connection,
      namespace,
      dataConverter,
      interceptors: {
        workflow: embedded ? [recordingStarts(embedded.home)] : [checkingIds(() => client)],
      },
    });
    // A worker must not meet an older history before its payloads are known.
    if (embedded)
      await patiently(embedded, () => listUnsealed(client, embedded.home, embedded.key));
    const settled = embedded
      ? patiently(embedded, () => prepareEmbedded(client))
      : Promise.resolve();
    settled.catch(() => {});
    const close = async () => {
      await connection.close().finally(release);
    };
    return {
      client,
      connection,
      connectionOptions: located.connection,
      namespace,
      address,
      name: embedded
        ? `the embedded server in ${embedded.home}`
        : `${address}${namespace === "default" ? "" : ` (namespace ${namespace})`}`,
      dataConverter,
      interceptors,
      home: embedded?.home,
      uiUrl: front?.uiUrl,
      codecUrl: front?.codecUrl,
      settled,
      searchable: embedded
        ? () => settled.then(() => true)
        : searchability(() => client, { patient: true }),
      connectAgain,
      close,
    };
  } catch (error) {
    await release();
    const advice = embedded
      ? ""
      : " Check that it is up, or unset TEMPORAL_ADDRESS to use the embedded server.";
    throw new Error(`Could not connect to Temporal at ${address} (${messageOf(error)}).${advice}`);
  }
}

/** The embedded server listens a moment before it answers. */
async function patiently<T>(embedded: Located["embedded"], attempt: () => Promise<T>): Promise<T> {
  const giveUpAt = embedded ? Date.now() + READY_MS : 0;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
      await sleep(20);
    }
  }
}
