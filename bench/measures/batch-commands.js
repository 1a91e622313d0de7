// `mendloop batch` beside the eval harnesses, each from a cold process in a new folder.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BATCH_COMMANDS } from "../peers/batch-commands.js";
import { modelServer, VALID } from "../support/helpers.js";
import { fixed, interleaved, scratchFolder, show, spreadOf } from "../support/measure.js";

const CASES = [
  { count: 20, modelMs: 0, concurrency: 16 },
  { count: 2000, modelMs: 0, concurrency: 64 },
  { count: 1000, modelMs: 500, concurrency: 64 },
];

export default async function batchCommands() {
  const rows = [];
  for (const each of CASES) {
    const [ours, ...theirs] = await secondsFor(each);
    const times = [ours, ...theirs].map((seconds) => fixed(seconds));
    rows.push([...Object.values(each), ...times, `${fixed(Math.min(...theirs) / ours)}x`]);
  }
  show("Seconds for a whole command, median", [
    ["items", "model, ms", "at once", ...Object.keys(BATCH_COMMANDS), "faster peer to mendloop"],
    ...rows,
  ]);
}

async function secondsFor({ count, modelMs, concurrency }) {
  const folder = scratchFolder();
  const server = await modelServer(() => ({ reply: VALID, after: modelMs }), { keepBodies: false });
  const items = join(folder, "items.csv");
  const texts = Array.from({ length: count }, (_, index) => `Propose eval job ${index}.`);
  writeFileSync(items, ["text", ...texts, ""].join("\n"));
  const contestants = Object.entries(BATCH_COMMANDS).map(([name, command]) => [
    name,
    async () => {
      const [cwd, before] = [mkdtempSync(join(folder, "run-")), server.requests.length];
      const valid = await command({ cwd, items, server, concurrency });
      const calls = server.requests.length - before;
      if (valid !== count || calls !== count)
        throw new Error(`${name} made ${calls} calls, and had ${valid} valid items of ${count}`);
    },
  ]);
  const times = await interleaved(Object.fromEntries(contestants), 3);
  server.close();
  return Object.values(times).map((each) => spreadOf(each).p50 / 1000);
}
