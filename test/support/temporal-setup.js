// One real Temporal server for a whole test run.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { leaseServer } from "../../dist/embedded/server.js";

export default async function setup({ provide }) {
  const home = mkdtempSync(join(tmpdir(), "mendloop-test-"));
  const server = await leaseServer(home);
  await server.listening;
  provide("temporal", { address: server.address, uiUrl: server.uiUrl, home });
  return async () => {
    await server.release();
    rmSync(home, { recursive: true });
  };
}
