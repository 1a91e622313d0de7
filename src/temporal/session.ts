import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import type { DataConverter } from "@temporalio/common";
import type { NativeConnection } from "@temporalio/worker";
import { messageOf } from "../contract/errors.ts";
import { NAMESPACE_REFRESH_MS } from "../embedded/process.ts";
import { isNotFound } from "./errors.ts";
import { type Located, locateServer, type ServerOptions } from "./locate.ts";

const DAY_SECONDS = 86_400;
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
  namespace: string;
  address: string;
  dataConverter?: DataConverter;
  /** Known only for the embedded server. */
  uiUrl?: string;
  /** Resolves once a run may begin. Workers can be made in the meantime. */
  settled: Promise<void>;
  connectAgain(): Promise<NativeConnection>;
  close(): Promise<void>;
}

export async function openSession(options: SessionOptions = {}): Promise<Session> {
  // The server starts while the SDK loads.
  const { embedded, namespace, ...located } = await locateServer(options);
  const { address = "localhost:7233" } = located.connection;
  const { dataConverter } = options;
  try {
    const [{ Client }, { NativeConnection }, { sdkRuntime }] = await Promise.all([
      import("@temporalio/client"),
      import("@temporalio/worker"),
      import("./runtime.ts"),
    ]);
    sdkRuntime(options.metrics);
    await embedded?.listening;
    const connectAgain = () => NativeConnection.connect(located.connection);
    const connection = await patiently(embedded, connectAgain);
    const client = new Client({ connection, namespace, dataConverter });
    const settled = embedded ? patiently(embedded, () => prepare(client)) : Promise.resolve();
    settled.catch(() => {});
    const close = async () => {
      await connection.close().finally(() => embedded?.release());
    };
    return {
      client,
      connection,
      namespace,
      address,
      dataConverter,
      uiUrl: embedded?.uiUrl,
      settled,
      connectAgain,
      close,
    };
  } catch (error) {
    await embedded?.release();
    throw new Error(`Could not connect to Temporal at ${address}: ${messageOf(error)}`);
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

async function prepare(client: Client): Promise<void> {
  // The first look at any history loads the server's store, which a run should not have to wait for.
  const firstLook = client.workflow
    .getHandle("mendloop-warm-up")
    .describe()
    .catch((error: unknown) => {
      if (!isNotFound(error)) throw error;
    });
  await Promise.all([firstLook, keepHistoriesForAYear(client)]);
}

/** A dev server deletes histories after a day, and their ids could then run again. */
async function keepHistoriesForAYear({
  workflowService,
  options: { namespace },
}: Client): Promise<void> {
  const { config } = await workflowService.describeNamespace({ namespace });
  if (Number(config?.workflowExecutionRetentionTtl?.seconds) !== DAY_SECONDS) return;
  const { msToTs } = await import("@temporalio/common/time");
  const workflowExecutionRetentionTtl = msToTs(365 * DAY_SECONDS * 1000);
  await workflowService.updateNamespace({ namespace, config: { workflowExecutionRetentionTtl } });
  // A run's deletion is scheduled when it closes, from a cached copy of the setting.
  await sleep(NAMESPACE_REFRESH_MS * 1.25);
}
