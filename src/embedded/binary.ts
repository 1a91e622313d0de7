import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
} from "node:fs";
import { delimiter, join } from "node:path";
import { messageOf, UsageError } from "../contract/errors.ts";
import { outputOf } from "../system/command.ts";
import { withLock } from "../system/lock.ts";
import { cacheDirectory } from "../system/paths.ts";

const INSTALL_WAIT_MS = 600_000;
const HOW_TO_INSTALL =
  'Install the Temporal CLI (https://docs.temporal.io/cli#install) so that "temporal" is on PATH, ' +
  "or set MENDLOOP_TEMPORAL_BIN to it, or set TEMPORAL_ADDRESS to a running server.";

/** The Temporal CLI: from the setting, else PATH, else the cache, which is filled on first use. */
export async function temporalBinary(): Promise<string> {
  const set = process.env.MENDLOOP_TEMPORAL_BIN;
  if (set && !isProgram(set))
    throw new UsageError(`MENDLOOP_TEMPORAL_BIN: ${set} is not a program. ${HOW_TO_INSTALL}`);
  const cached = join(cacheDirectory(), "temporal");
  const found = set || onPath("temporal") || (isProgram(cached) && cached);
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
      renameSync(await (onPath("micromamba") ? fromCondaForge(staging) : fromSdk(staging)), cached);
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
async function fromSdk(folder: string): Promise<string> {
  const { sdkRuntime } = await import("../temporal/runtime.ts");
  const { sdkVersion } = await import("../temporal/sdk.ts");
  mkdirSync(folder);
  const server = await sdkRuntime().createEphemeralServer({
    type: "dev-server",
    exe: {
      type: "cached-download",
      downloadDir: folder,
      version: "default",
      ttl: 86_400_000,
      sdkName: "sdk-typescript",
      sdkVersion,
    },
    namespace: "default",
    ip: "127.0.0.1",
    port: null,
    uiPort: null,
    dbFilename: null,
    ui: false,
    log: { format: "text", level: "never" },
    extraArgs: [],
    startupTimeout: null,
  });
  await sdkRuntime().shutdownEphemeralServer(server);
  return join(folder, readdirSync(folder)[0]!);
}

function onPath(name: string): string | undefined {
  return process.env.PATH?.split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, name))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
