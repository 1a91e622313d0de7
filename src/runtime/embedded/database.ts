// What is done to the server's SQLite files from outside the server.
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { databaseIn } from "./process.ts";

const logOf = (home: string) => `${databaseIn(home)}-wal`;
const compactionMarker = (home: string) => join(home, "compact");

/**
 * Puts all that the server has committed beyond the reach of a power cut. SQLite writes a commit
 * to its log without syncing it, and syncs the database itself before it reuses that log.
 */
export async function syncDatabase(home: string): Promise<void> {
  await Promise.all([logOf(home), home].map(syncPath));
}

async function syncPath(path: string): Promise<void> {
  const file = await open(path, "r");
  await file.sync().finally(() => file.close());
}

export function databaseBytes(home: string): number {
  const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return sizeOf(databaseIn(home)) + sizeOf(logOf(home));
}

/** SQLite keeps the pages of deleted rows, and gives them up only when no one else uses the server. */
export function askForCompaction(home: string): void {
  writeFileSync(compactionMarker(home), "");
}

export const awaitsCompaction = (home: string) => existsSync(compactionMarker(home));

export function forgetCompaction(home: string): void {
  rmSync(compactionMarker(home), { force: true });
}

/**
 * A server with this pragma compacts its database before it listens, as its driver runs a pragma's
 * whole text. Node's SQLite libraries cannot: they are built to reject the quoting in Temporal's schema.
 */
export const COMPACTING_PRAGMA = "wal_checkpoint=PASSIVE; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)";
