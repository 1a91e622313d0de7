// Starting one dev server, and telling whether it still runs.
import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";

export const LOOPBACK = "127.0.0.1";

/** How soon the server's parts learn of a change to the namespace. */
export const NAMESPACE_REFRESH_MS = 100;

/** Shorter than the life of the server under one quick command. */
const CLEARING_INTERVAL = "500ms";

const SETTINGS = {
  "system.enableActivityEagerExecution": true,
  "history.transferProcessorMaxPollRPS": 1000,
  "history.timerProcessorMaxPollRPS": 1000,
  // By default no timer fires sooner than a second after it is set.
  "history.timerProcessorMaxTimeShift": "10ms",
  // Each workflow task in a row that is lost doubles the wait for the next, by default up to ten minutes.
  "history.workflowTaskRetryMaxInterval": "10s",
  // A server clears finished tasks from its queues every 30 s, which this one seldom lives to see. Each
  // start would go through them all again, and past 9,000 it can set new tasks aside for minutes.
  "history.transferProcessorUpdateAckInterval": CLEARING_INTERVAL,
  "history.timerProcessorUpdateAckInterval": CLEARING_INTERVAL,
  "history.visibilityProcessorUpdateAckInterval": CLEARING_INTERVAL,
  // A dev server otherwise reads the namespace's settings from its database ten times a run.
  "system.forceSearchAttributesCacheRefreshOnRead": false,
  "system.namespaceCacheRefreshInterval": `${NAMESPACE_REFRESH_MS}ms`,
  // A deletion would wait half a minute to be sure that any parent has heard of the run's end.
  // Pruning leaves alone the children of open parents.
  "history.transferProcessorEnsureCloseBeforeDelete": false,
  // A web page can point its own name at loopback.
  "frontend.httpAllowedHosts": [`${LOOPBACK}:*`, "localhost:*"],
};

export interface Ports {
  port: number;
  uiPort: number;
  /** Absent for a server that release 0.1.0 started, whose UI is on `LOOPBACK`. */
  uiHost?: string;
}

export const databaseIn = (home: string) => join(home, "temporal.db");

/**
 * The server's own UI answers any `Host`, so it is put where a web page cannot guess. Only Linux
 * has more than one loopback address.
 */
export function obscureLoopback(): string {
  const part = () => randomInt(1, 255);
  return process.platform === "linux" ? `127.${part()}.${part()}.${part()}` : LOOPBACK;
}

/**
 * The server has its own process group, so it outlives any one command. It begins only once `record`
 * has its pid, so a command that is killed here leaves no server that others cannot find.
 */
export async function spawnServer(
  binary: string,
  home: string,
  { port, uiPort, uiHost = LOOPBACK }: Ports,
  pragmas: string[],
  record: (pid: number) => void,
): Promise<void> {
  const log = openSync(join(home, "server.log"), "w", 0o600);
  const args = [
    ["server", "start-dev", "--log-level=error", `--db-filename=${databaseIn(home)}`],
    [`--ip=${LOOPBACK}`, `--port=${port}`, `--ui-ip=${uiHost}`, `--ui-port=${uiPort}`],
    ["journal_mode=WAL", "synchronous=NORMAL", ...pragmas].map((each) => `--sqlite-pragma=${each}`),
    Object.entries(SETTINGS).map(
      ([name, value]) => `--dynamic-config-value=${name}=${JSON.stringify(value)}`,
    ),
  ].flat();
  // It needs none of the user's keys. Its heap is small, and by default it is forever collecting it.
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, GOGC: "400", GOMEMLIMIT: "1GiB" };
  // The server must create its database itself, so a umask is what keeps that private.
  const script = 'umask 077; read -r recorded && exec "$@"';
  const server = spawn("/bin/sh", ["-c", script, "sh", binary, ...args], {
    detached: true,
    stdio: ["pipe", log, log],
    env,
    cwd: home,
  });
  closeSync(log);
  server.unref();
  await once(server, "spawn");
  // A server that dies at once is reported by whoever waits for it.
  const goAhead = server.stdin!.on("error", () => {});
  try {
    record(server.pid!);
    goAhead.write("\n");
  } finally {
    goAhead.end();
  }
}

/** A pid alone may be a zombie's or, after a reboot, a stranger's. */
export function isServer({ pid, port }: { pid: number; port: number }): boolean {
  if (!isAlive(pid)) return false;
  try {
    const command = commandLineOf(pid);
    return command ? command.includes(` --port=${port} `) : isBetweenPrograms(pid);
  } catch {
    return false;
  }
}

function commandLineOf(pid: number): string {
  if (process.platform !== "linux")
    return execFileSync("ps", ["-ww", "-o", "args=", "-p", String(pid)], { encoding: "utf8" });
  return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
}

/** Linux shows no command line for a zombie, nor for an instant while a process is in `exec`. */
function isBetweenPrograms(pid: number): boolean {
  if (process.platform !== "linux") return false;
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const [state, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  // A kernel thread has no command line either, but it leads no group.
  return state !== "Z" && Number(group) === pid;
}

/** The whole group goes, as the binary may be a script that runs the server as its child. */
export function killServer(server: { pid: number; port: number }): void {
  if (isServer(server)) process.kill(-server.pid, "SIGKILL");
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
