import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Holds the embedded server's database, and local jobs. */
export function homeDirectory(): string {
  return resolve(process.env.MENDLOOP_HOME || ".mendloop");
}

/** Holds what can be made again: the server's binary and workflow bundles. */
export function cacheDirectory(): string {
  return resolve(
    process.env.MENDLOOP_CACHE ||
      join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "mendloop"),
  );
}
