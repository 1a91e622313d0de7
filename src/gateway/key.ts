// The key that clients must send to the gateway.
import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, UsageError } from "../support/errors.ts";

export const KEY_VARIABLE = "MENDLOOP_SERVE_KEY";

/** The variable's key, or else the one in the home, which is made if there is none. */
export function serveKey(home: string): { key: string; file?: string } {
  const given = process.env[KEY_VARIABLE]?.trim();
  if (given) return { key: given };
  const file = join(home, "serve-key");
  if (!existsSync(file)) {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    writeOnce(file, `ml-${randomBytes(24).toString("hex")}\n`);
  }
  const key = readFileSync(file, "utf8").trim();
  if (key === "") throw new UsageError(`${file} is empty; delete it, and a new key will be made`);
  return { key, file };
}

/** A link appears whole or not at all, so gateways that start together agree on one key. */
function writeOnce(file: string, text: string): void {
  const draft = `${file}.${randomBytes(4).toString("hex")}`;
  writeFileSync(draft, text, { mode: 0o600 });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
}

/** Hashes are compared, so that the time it takes says nothing of the key or its length. */
export function bearsKey(authorization: string | undefined, key: string): boolean {
  const given = /^Bearer +(.*)$/i.exec(authorization ?? "")?.[1] ?? "";
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", key, "buffer"));
}
