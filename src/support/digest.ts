import { hash } from "node:crypto";

/** A 128-bit hash of a value's JSON. The order of keys counts, as it does in a prompt. */
export function digestOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value ?? null), "base64url").slice(0, 22);
}
