// One dev server per home, shared by every command that uses the home. Each holds a lease, any of
// them restarts a server that dies, and the last to leave stops it.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort, { clearLockedPorts } from "get-port";
import { messageOf } from "../../support/errors.ts";
import { withLock } from "../../support/lock.ts";
import { temporalBinary } from "./binary.ts";
import { awaitsCompaction, COMPACTING_PRAGMA, forgetCompaction } from "./database.ts";
import { ensureKey, type HomeKey } from "./key.ts";
import {
  isAlive,
  isListening,
  isServer,
  killServer,
  LOOPBACK,
  obscureLoopback,
  spawnServer,
} from "./process.ts";
import {
  addressOf,
  markInUse,
  readState,
  refuseIfInUseElsewhere,
  type ServerState,
  writeState,
} from "./state.ts";

/** A busy login node can take most of a minute to load the binary. */
const START_MS = 120_000;
/** The holder may be fetching the binary. */
const LOCK_WAIT_MS = 600_000;
const COMPACTION_MS = 500_000;
const WATCH_MS = 500;

export interface EmbeddedServer {
  home: string;
  address: string;
  key: HomeKey;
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
  const restart = () => locked(() => ensureStarted(home));

  refuseIfInUseElsewhere(home);
  const { key, leased } = await locked(async () => {
    const ready = { key: ensureKey(home), leased: await ensureStarted(home) };
    writeFileSync(lease, "");
    return ready;
  });
  // The server picks more ports of its own, and now and then loses one to another program.
  const listening = awaitListening(home, leased).catch(async (error: unknown) => {
    if (isServer(leased)) throw error;
    await awaitListening(home, await restart());
  });
  listening.catch(() => {});

  // A process that exits without releasing has no time for the lock. If it stops the server under
  // a command that is just arriving, that command's watch starts it again.
  const abandon = () => {
    rmSync(lease, { force: true });
    // With its home deleted, no other command could ever find the server to stop it.
    if (!existsSync(leases)) killServer(leased);
    else if (!anyHeld(leases)) kill(home);
  };
  process.once("exit", abandon);

  const watching = new AbortController();
  const look = async () => {
    markInUse(home);
    if (!(await isListening(leased.port))) await restart();
  };
  const watch = (async () => {
    while (await sleep(WATCH_MS, true, { signal: watching.signal, ref: false }).catch(() => false))
      await look().catch(() => {});
  })();

  return {
    home,
    address: addressOf(leased),
    key,
    listening,
    async release() {
      process.off("exit", abandon);
      watching.abort();
      await watch;
      if (!existsSync(leases)) return abandon();
      await locked(async () => {
        rmSync(lease, { force: true });
        if (anyHeld(leases)) return;
        await awaitGone(kill(home));
        if (awaitsCompaction(home)) await compact(home);
      });
    },
  };
}

function anyHeld(leases: string): boolean {
  const abandoned = readdirSync(leases).filter((name) => !isAlive(Number.parseInt(name)));
  for (const name of abandoned) rmSync(join(leases, name), { force: true });
  return readdirSync(leases).length > 0;
}

/**
 * A second server would open the same database without complaint. So this runs under the lock, and
 * starts one only when the last one's process has gone, however long that has been starting.
 */
async function ensureStarted(home: string, pragmas: string[] = []): Promise<ServerState> {
  refuseIfInUseElsewhere(home);
  const last = readState(home);
  if (last && !last.stopped && isServer(last)) return last;
  await awaitGone(last);
  const binary = await temporalBinary();
  // Keeping the ports keeps the connections of other commands working.
  clearLockedPorts();
  const ports = {
    port: await getPort({ host: LOOPBACK, port: last?.port }),
    uiPort: await getPort({ host: LOOPBACK, port: last?.uiPort }),
    uiHost: obscureLoopback(),
  };
  await spawnServer(binary, home, ports, pragmas, (pid) => writeState(home, { ...ports, pid }));
  return readState(home)!;
}

/** It is tried once, as a disk too full for it would otherwise slow every later command. */
async function compact(home: string): Promise<void> {
  forgetCompaction(home);
  try {
    await awaitListening(home, await ensureStarted(home, [COMPACTING_PRAGMA]), COMPACTION_MS);
  } catch (error) {
    process.stderr.write(
      `mendloop: the database is whole, but was not made smaller. ${messageOf(error)}\n`,
    );
  }
  await awaitGone(kill(home));
}

async function awaitListening(
  home: string,
  state: ServerState,
  patienceMs = START_MS,
): Promise<void> {
  const giveUpAt = Date.now() + patienceMs;
  while (isServer(state) && Date.now() < giveUpAt) {
    if (await isListening(state.port)) return;
    await sleep(10);
  }
  const said = readFileSync(join(home, "server.log"), "utf8").trim().split("\n").at(-1);
  throw new Error(`The embedded Temporal server did not start: ${said || "it gave no reason"}`);
}

/** A graceful stop takes a second and saves nothing: every acknowledged write has left the process. */
function kill(home: string): ServerState | undefined {
  const state = readState(home);
  if (!state || state.stopped) return state;
  killServer(state);
  writeState(home, { ...state, stopped: true });
  return state;
}

async function awaitGone(state: ServerState | undefined): Promise<void> {
  if (!state) return;
  while (isServer(state)) {
    killServer(state);
    await sleep(2);
  }
  // Its last threads hold its ports and files a moment longer. A stranger may have the port by now.
  const giveUpAt = Date.now() + 1000;
  while (Date.now() < giveUpAt && (await isListening(state.port))) await sleep(2);
}
