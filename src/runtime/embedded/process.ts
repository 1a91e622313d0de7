// Starting one dev server, and telling whether it still runs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";

export const LOOPBACK = "127.0.0.1";

/** How soon the server's parts learn of a change to the namespace. */
export const NAMESPACE_REFRESH_MS = 100;

const TUNING = {
  "system.enableActivityEagerExecution": true,
  "history.transferProcessorMaxPollRPS": 1000,
  "history.timerProcessorMaxPollRPS": 1000,
  // By default no timer fires sooner than a second after it is set.
  "history.timerProcessorMaxTimeShift": "10ms",
  // Past these, the server fails a batch's workflow task while large replies are arriving for it.
  "history.maximumBufferedEventsSizeInBytes": 48 * 1024 * 1024,
  "history.maximumBufferedEventsBatch": 2000,
  "limit.mutableStateSize.error": 64 * 1024 * 1024,
  // A dev server otherwise reads the namespace's settings from its database ten times a run.
  "system.forceSearchAttributesCacheRefreshOnRead": false,
  "system.namespaceCacheRefreshInterval": `${NAMESPACE_REFRESH_MS}ms`,
};

export interface Ports {
  port: number;
  uiPort: number;
}

/** Returns the pid. The server has its own process group, so it outlives any one command. */
export async function spawnServer(
  binary: string,
  home: string,
  { port, uiPort }: Ports,
): Promise<number> {
  const database = join(home, "temporal.db");

  const log = openSync(join(home, "server.log"), "w", 0o600);
  const args = [
    ["server", "start-dev", "--log-level=error", `--db-filename=${database}`],
    [`--ip=${LOOPBACK}`, `--port=${port}`, `--ui-port=${uiPort}`],
    ["--sqlite-pragma=journal_mode=WAL", "--sqlite-pragma=synchronous=NORMAL"],
    Object.entries(TUNING).map(
      ([name, value]) => `--dynamic-config-value=${name}=${JSON.stringify(value)}`,
    ),
  ].flat();
  // It needs none of the user's keys. Its heap is small, and by default it is forever collecting it.
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, GOGC: "400", GOMEMLIMIT: "1GiB" };
  // The server must create its database itself, so a umask is what keeps that private.
  const server = spawn("/bin/sh", ["-c", 'umask 077; exec "$@"', "sh", binary, ...args], {
    detached: true,
    stdio: ["ignore", log, log],
    env,
    cwd: home,
  });
  closeSync(log);
  server.unref();
  await once(server, "spawn");
  return server.pid!;
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
