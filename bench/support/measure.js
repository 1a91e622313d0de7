import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { drawTable } from "../../dist/analysis/views/table.js";
import { seeded } from "./helpers.js";

export { spreadOf } from "../../dist/analysis/statistics.js";

/** Milliseconds. */
export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Calls `work` for 0 to `count` - 1, at most `slots` at a time. */
export async function inParallel(count, slots, work) {
  const results = [];
  let next = 0;
  const lane = async () => {
    for (let index; (index = next++) < count;) results[index] = await work(index);
  };
  await Promise.all(Array.from({ length: slots }, lane));
  return results;
}

/**
 * Times each contestant `rounds` times, after `warmUp` rounds that do not count. The order changes
 * every round, as each inherits the caches and the background work of the one before.
 */
export async function interleaved(contestants, rounds, warmUp = 0) {
  const times = Object.fromEntries(Object.keys(contestants).map((name) => [name, []]));
  const random = seeded(1);
  for (let round = -warmUp; round < rounds; round += 1) {
    const order = Object.entries(contestants).map((entry) => ({ entry, place: random() }));
    for (const {
      entry: [name, work],
    } of order.toSorted((a, b) => a.place - b.place)) {
      const ms = await timed(work);
      if (round >= 0) times[name].push(ms);
    }
  }
  return times;
}

/** A folder that goes when the process does. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "mendloop-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const fixed = (value, digits = 1) => value.toFixed(digits);
export const show = (title, rows) =>
  console.log(
    `\n${title}\n${drawTable(
      rows.map((row) => row.map(String)),
      "  ",
    )}`,
  );
