// The home's record of its server.
import { existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { UsageError } from "../../support/errors.ts";
import { LOOPBACK, type Ports } from "./process.ts";

/** Long enough for a network file system's cached times, and for clocks that differ a little. */
const IN_USE_ELSEWHERE_MS = 90_000;

export interface ServerState extends Ports {
  pid: number;
  /** The machine that it runs on. */
  host?: string;
  stopped?: boolean;
}

const stateFile = (home: string) => join(home, "server.json");

export const addressOf = ({ port }: Ports) => `${LOOPBACK}:${port}`;

export function readState(home: string): ServerState | undefined {
  if (!existsSync(stateFile(home))) return undefined;
  return JSON.parse(readFileSync(stateFile(home), "utf8")) as ServerState;
}

export function writeState(home: string, state: ServerState): void {
  const here = { ...state, host: hostname() };
  writeFileAtomic.sync(stateFile(home), JSON.stringify(here), { mode: 0o600 });
}

/** A server that is down comes back at the same address, so this does not ask whether it is up. */
export function isAddressOf(home: string, address: string | undefined): boolean {
  const state = readState(home);
  return state !== undefined && address?.replace("localhost", LOOPBACK) === addressOf(state);
}

/** Another machine that mounts the home cannot see the server's process, but can see this. */
export function markInUse(home: string): void {
  if (existsSync(stateFile(home))) utimesSync(stateFile(home), new Date(), new Date());
}

export function refuseIfInUseElsewhere(home: string): void {
  const { host = hostname(), stopped } = readState(home) ?? {};
  if (stopped || host === hostname()) return;
  if (Date.now() - statSync(stateFile(home)).mtimeMs > IN_USE_ELSEWHERE_MS) return;
  throw new UsageError(
    `${home} is in use on the machine ${host}, and its database can have only one server. ` +
      "Run this command there, or set MENDLOOP_HOME to another folder.",
  );
}
