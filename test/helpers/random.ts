import { hash } from "node:crypto";

/** A repeatable stream of numbers from 0 to 1, for any seed. */
export function seeded(...seed) {
  let state = hash("sha256", JSON.stringify(seed), "buffer").readUInt32LE() % 2_147_483_646;
  return () => (state = ((state || 1) * 48_271) % 2_147_483_647) / 2_147_483_647;
}
