// Temporal servers other than the embedded one. Each start gives `{address, close}`.
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort, { portNumbers } from "get-port";
import { temporalBinary } from "../../src/runtime/embedded/binary.ts";
import { outputOf, runCommand } from "../../src/support/command.ts";
import { cacheDirectory } from "../../src/support/paths.ts";
import { launch, ROOT } from "./cli.ts";

/** Temporal keeps its members' ports in a Postgres smallint, so they must be under 32,768. */
const freePort = () =>
  getPort({ host: "127.0.0.1", port: portNumbers(randomInt(10_000, 30_000), 32_000) });

async function onceReady(server, port, commands, cleanUp = () => {}) {
  const address = `127.0.0.1:${port}`;
  const close = () => server.kill("SIGTERM").then(cleanUp);
  const binary = await temporalBinary();
  const giveUpAt = Date.now() + 120_000;
  for (const command of [...commands, "workflow count"]) {
    while (!(await runCommand(binary, [...command.split(" "), "--address", address])).ok) {
      if (server.child.exitCode !== null || Date.now() > giveUpAt) {
        await close();
        throw new Error(`The server did not start: ${server.output.stderr}`);
      }
      await sleep(200);
    }
  }
  return { address, close };
}

/** The dev server as it comes: in memory, with no tuning and none of mendloop's search attributes. */
export async function startStockServer() {
  const port = await freePort();
  const flags = ["--headless", "--log-level=error", "--ip=127.0.0.1", `--port=${port}`];
  return onceReady(launch(await temporalBinary(), ["server", "start-dev", ...flags]), port, []);
}

/**
 * The production server, on databases that Compose's script sets up. `tuned` gives it Compose's
 * settings too. It needs Postgres, and the first time Go and a few minutes to build the server.
 */
export async function startPostgresServer({ tuned = false } = {}) {
  const build = process.env.TEMPORAL_SERVER_BUILD ?? join(cacheDirectory(), "temporal-server");
  await outputOf(`${ROOT}test/services/temporal-build.sh`, [build]);
  const folder = mkdtempSync(join(tmpdir(), "mendloop-postgres-"));
  const ports = [];
  while (ports.length < 9) ports.push(String(await freePort()));
  const server = launch(`${ROOT}test/services/temporal-postgres-up.sh`, [build, folder, ...ports], {
    env: { DYNAMIC_CONFIG: tuned ? `${ROOT}docker/dynamic-config.yaml` : undefined },
  });
  const commands = ["operator namespace create --namespace default"];
  return onceReady(server, ports[0], commands, () => rmSync(folder, { recursive: true }));
}
