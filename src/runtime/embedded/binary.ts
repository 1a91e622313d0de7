import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { outputOf } from "../../support/command.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { withLock } from "../../support/lock.ts";
import { cacheDirectory } from "../../support/paths.ts";

const INSTALL_WAIT_MS = 600_000;
const HOW_TO_INSTALL =
  'Install the Temporal CLI (https://docs.temporal.io/cli#install) so that "temporal" is on PATH, ' +
  "or set MENDLOOP_TEMPORAL_BIN to it, or set TEMPORAL_ADDRESS to a running server.";

const findProgram = (name: string) => which.sync(name, { nothrow: true });

/** The Temporal CLI: from the setting, else PATH, else the cache, which is filled on first use. */
export async function temporalBinary(): Promise<string> {
  const set = process.env.MENDLOOP_TEMPORAL_BIN;
  if (set && !findProgram(set))
    throw new UsageError(`MENDLOOP_TEMPORAL_BIN: ${set} is not a program. ${HOW_TO_INSTALL}`);
  const cached = join(cacheDirectory(), "temporal");
  const found = set || findProgram("temporal") || findProgram(cached);
  if (found) return found;

  mkdirSync(cacheDirectory(), { recursive: true, mode: 0o700 });
  await withLock(cached, INSTALL_WAIT_MS, async () => {
    if (existsSync(cached)) return;
    process.stderr.write(
      `mendloop: fetching the Temporal server, once, into ${cacheDirectory()}\n`,
    );
    const staging = `${cached}.partial`;
    rmSync(staging, { recursive: true, force: true });
    try {
      renameSync(
        await (findProgram("micromamba") ? fromCondaForge(staging) : fromSdk(staging)),
        cached,
      );
    } catch (error) {
      throw new Error(
        `Could not fetch the Temporal server (${messageOf(error).split("\n")[0]}). ${HOW_TO_INSTALL}`,
      );
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  });
  return cached;
}

async function fromCondaForge(folder: string): Promise<string> {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  await outputOf("micromamba", [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    folder,
    ...channel,
    "temporalio-cli",
  ]);
  return join(folder, "bin", "temporal");
}

/** The SDK downloads only as part of starting a server, so one is started and stopped. */
async function fromSdk(downloadDir: string): Promise<string> {
  const { TestWorkflowEnvironment } = (await import("../../temporal/sdk.ts")).loadTesting();
  mkdirSync(downloadDir);
  const environment = await TestWorkflowEnvironment.createLocal({
    server: { executable: { type: "cached-download", downloadDir } },
  });
  await environment.teardown();
  return join(downloadDir, readdirSync(downloadDir)[0]!);
}
