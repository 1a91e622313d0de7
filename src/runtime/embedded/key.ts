import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { databaseIn } from "./process.ts";

/** What sets the home's owner apart from everyone else who can reach its server. */
export interface HomeKey {
  secret: Buffer;
  /** Set if the database is older than the key: when sealing began, in milliseconds since the epoch. */
  sealedSince?: number;
}

const keyFile = (home: string) => join(home, "key.json");

export function readKey(home: string): HomeKey | undefined {
  if (!existsSync(keyFile(home))) return undefined;
  const stored = JSON.parse(readFileSync(keyFile(home), "utf8")) as {
    secret: string;
    sealedSince?: number;
  };
  return { ...stored, secret: Buffer.from(stored.secret, "base64") };
}

/** The caller holds the server's lock. */
export function ensureKey(home: string): HomeKey {
  if (!existsSync(keyFile(home))) {
    const secret = randomBytes(32).toString("base64");
    const sealedSince = existsSync(databaseIn(home)) ? Date.now() : undefined;
    writeFileAtomic.sync(keyFile(home), JSON.stringify({ secret, sealedSince }), { mode: 0o600 });
  }
  return readKey(home)!;
}
