// One real Temporal server for a whole test run. MENDLOOP_TEST_SERVER chooses it: `embedded` (the
// default), `stock`, `postgres`, `postgres-tuned`, or the address of one that is running.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSession } from "../../src/runtime/session.ts";
import { startPostgresServer, startStockServer } from "./temporal-servers.ts";

const SERVERS = {
  embedded: startEmbeddedServer,
  stock: startStockServer,
  postgres: startPostgresServer,
  "postgres-tuned": () => startPostgresServer({ tuned: true }),
};

/** Tests reach it by its address, as they would any server, so their payloads are not sealed. */
async function startEmbeddedServer() {
  const home = mkdtempSync(join(tmpdir(), "mendloop-test-"));
  const session = await openSession({ home });
  await session.settled;
  const close = () => session.close().then(() => rmSync(home, { recursive: true }));
  return { address: session.address, close };
}

export default async function setup({ provide }) {
  const kind = process.env.MENDLOOP_TEST_SERVER || "embedded";
  const { address, close } = (await SERVERS[kind]?.()) ?? { address: kind };
  provide("temporal", { address, kind });
  return close;
}
