// One dev server per home, shared by every command that uses the home. Each holds a lease, any of
// them restarts a server that dies, and the last to leave stops it.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort, { clearLockedPorts } from "get-port";
import writeFileAtomic from "write-file-atomic";
import { withLock } from "../../support/lock.ts";
import { temporalBinary } from "./binary.ts";
import { isAlive, isListening, LOOPBACK, type Ports, spawnServer } from "./process.ts";

/** For this long, a server that does not listen may still be starting. */
const START_MS = 5000;
/** The holder may be fetching the binary. */
const LOCK_WAIT_MS = 600_000;
const WATCH_MS = 500;

interface State extends Ports {
  pid: number;
  spawnedAt: number;
  stopped?: boolean;
}

export interface EmbeddedServer {
  home: string;
  address: string;
  uiUrl: string;
  /** Resolves once it listens. */
  listening: Promise<void>;
  release(): Promise<void>;
}

export async function leaseServer(home: string): Promise<EmbeddedServer> {
  const leases = join(home, "leases");
  mkdirSync(leases, { recursive: true, mode: 0o700 });
  const ignore = join(home, ".gitignore");
  if (!existsSync(ignore) && readdirSync(home).length === 1) writeFileSync(ignore, "*\n");
  const lease = join(leases, `${process.pid}.${randomUUID()}`);
  const locked = <T>(work: () => Promise<T>) => withLock(join(home, "server"), LOCK_WAIT_MS, work);

  const leased = await locked(async () => {
    const state = await ensureStarted(home);
    writeFileSync(lease, "");
    return state;
  });
  const { pid, port, uiPort } = leased;
  // The server picks more ports of its own, and now and then loses one to another program.
  const listening = awaitListening(home, leased).catch(async () =>
    awaitListening(home, await locked(() => ensureStarted(home))),
  );
  listening.catch(() => {});

  // A process that exits without releasing has no time for the lock. If it stops the server under
  // a command that is just arriving, that command's watch starts it again.
  const abandon = () => {
    rmSync(lease, { force: true });
    // With its home deleted, no other command could ever find the server to stop it.
    if (!existsSync(leases)) {
      if (isAlive(pid)) process.kill(pid, "SIGKILL");
      return;
    }
    const state = anyHeld(leases) ? undefined : readState(home);
    if (state && !state.stopped && isAlive(state.pid)) kill(home, state);
  };
  process.once("exit", abandon);

  const watching = new AbortController();
  const watch = (async () => {
    while (
      await sleep(WATCH_MS, true, { signal: watching.signal, ref: false }).catch(() => false)
    ) {
      if (!(await isListening(port))) await locked(() => ensureStarted(home)).catch(() => {});
    }
  })();

  return {
    home,
    address: `${LOOPBACK}:${port}`,
    uiUrl: `http://${LOOPBACK}:${uiPort}`,
    listening,
    async release() {
      process.off("exit", abandon);
      watching.abort();
      await watch;
      if (!existsSync(leases)) return abandon();
      await locked(async () => {
        rmSync(lease, { force: true });
        if (!anyHeld(leases)) await stop(home);
      });
    },
  };
}

function anyHeld(leases: string): boolean {
  const abandoned = readdirSync(leases).filter((name) => !isAlive(Number.parseInt(name)));
  for (const name of abandoned) rmSync(join(leases, name), { force: true });
  return readdirSync(leases).length > 0;
}

/** A second server would open the same database without complaint, so this runs under the lock. */
async function ensureStarted(home: string): Promise<State> {
  const last = readState(home);
  if (last && (await isRunning(last))) return last;
  const binary = await temporalBinary();
  // Keeping the ports keeps links to the UI, and the connections of other commands, working.
  clearLockedPorts();
  const ports = {
    port: await getPort({ host: LOOPBACK, port: last?.port }),
    uiPort: await getPort({ host: LOOPBACK, port: last?.uiPort }),
  };
  const state = { ...ports, pid: await spawnServer(binary, home, ports), spawnedAt: Date.now() };
  writeState(home, state);
  return state;
}

async function awaitListening(home: string, state: State): Promise<void> {
  if (await isRunning(state)) return;
  const said = readFileSync(join(home, "server.log"), "utf8").trim().split("\n").at(-1);
  throw new Error(`The embedded Temporal server did not start: ${said}`);
}

/** A pid alone may be a zombie's or, after a reboot, a stranger's. */
async function isRunning({ pid, port, spawnedAt, stopped }: State): Promise<boolean> {
  while (!stopped && isAlive(pid)) {
    if (await isListening(port)) return true;
    if (Date.now() > spawnedAt + START_MS) break;
    await sleep(10);
  }
  return false;
}

async function stop(home: string): Promise<void> {
  const state = readState(home);
  if (!state || !(await isRunning(state))) return;
  kill(home, state);
  while (await isListening(state.port)) await sleep(2);
}

/** A graceful stop takes a second and saves nothing: every acknowledged write is already on disk. */
function kill(home: string, state: State): void {
  process.kill(state.pid, "SIGKILL");
  writeState(home, { ...state, stopped: true });
}

function readState(home: string): State | undefined {
  const path = join(home, "server.json");
  return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as State) : undefined;
}

function writeState(home: string, state: State): void {
  writeFileAtomic.sync(join(home, "server.json"), JSON.stringify(state), { mode: 0o600 });
}
