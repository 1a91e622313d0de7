// One real Temporal server for a whole test run.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSession } from "../../src/runtime/session.ts";

export default async function setup({ provide }) {
  const home = mkdtempSync(join(tmpdir(), "mendloop-test-"));
  const session = await openSession({ home });
  await session.settled;
  provide("temporal", { address: session.address, uiUrl: session.uiUrl, home });
  return async () => {
    await session.close();
    rmSync(home, { recursive: true });
  };
}
