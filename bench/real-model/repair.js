// The paired experiment on real models: every arm repairs the same failed first replies, once.
// usage: node bench/real-model/repair.js DATA_DIR OUT_DIR [--peers] [--report] [--only TEXT]
// It needs both servers of llama-cpp.sh, on the ports below, and takes hours on two cores. The same
// command goes on where it stopped. --peers runs pydantic-ai and instructor; --report runs nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { loadTasks } from "mendloop";
import { report } from "./repair-report.js";
import { heldOutRows, taskFile } from "./sets.js";

const PORTS = { "smollm2-1.7b": 8082, "smollm3-3b": 8083 };
/** `auto` asks as `fields` or as `hint` does, so to save hours those two run only on some of the rows. */
const MAIN_ARMS = ["auto", "feedback", "resample"];
const ALL_ARMS = [...MAIN_ARMS, "fields", "hint"];
/** The model, the set, the range of its held-out rows, the arms, and how many rows the peers get. */
const CELLS = [
  ["smollm2-1.7b", "entities", [0, 40], ALL_ARMS, 12],
  ["smollm2-1.7b", "entities", [40, 110], MAIN_ARMS],
  ["smollm2-1.7b", "judge-pairs", [0, 48], MAIN_ARMS],
  ["smollm2-1.7b", "tool-calls", [0, 12], ALL_ARMS],
  ["smollm2-1.7b", "entities", [110, 150], MAIN_ARMS],
  ["smollm3-3b", "judge-pairs", [0, 32], ALL_ARMS],
  ["smollm3-3b", "tool-calls", [0, 8], ALL_ARMS],
];

const flag = { type: "boolean" };
const { positionals, values: flags } = parseArgs({
  allowPositionals: true,
  options: { peers: flag, report: flag, only: { type: "string", default: "" } },
});
const [data, out] = positionals;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const cells = CELLS.map(([model, set, [from, to], arms, forPeers]) => ({
  model,
  set,
  arms,
  forPeers,
  baseUrl: `http://127.0.0.1:${PORTS[model]}/v1`,
  folder: join(out, `${model}.${set}.${from}`),
  rows: heldOutRows(data, set).slice(from, to),
}));

async function run(command, args) {
  const [code] = await once(
    spawn(command, args, { stdio: ["ignore", "ignore", "inherit"] }),
    "exit",
  );
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} exited with ${code}`);
}

async function experiment({ model, set, baseUrl, folder, rows, arms }) {
  const items = join(folder, "items.jsonl");
  writeFileSync(items, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  const command = [here("../../dist/cli/main.js"), "experiment", taskFile(set), items];
  const settings = `--model ${model} --base-url ${baseUrl} --arms ${arms.join()} --concurrency 8 --retry-failed`;
  await run(process.execPath, [...command, "--out", folder, ...settings.split(" ")]);
}

async function peers({ model, set, baseUrl, folder, rows, forPeers }) {
  const [task] = await loadTasks(taskFile(set));
  const items = [];
  for (const row of rows.slice(0, forPeers))
    items.push({ row, prompt: (await task.promptFor(row)).at(-1).content });
  const { temperature, maxOutputTokens } = task.definition;
  const job = join(folder, "peers.json");
  writeFileSync(job, JSON.stringify({ model, set, baseUrl, temperature, maxOutputTokens, items }));
  await run(here("../peers/.venv/bin/python"), [
    here("peers.py"),
    job,
    join(folder, "peers.jsonl"),
  ]);
}

if (!flags.report) {
  const wanted = cells.filter(
    (cell) => cell.folder.includes(flags.only) && (!flags.peers || cell.forPeers),
  );
  const onOneServer = async (name) => {
    for (const cell of wanted.filter(({ model }) => model === name)) {
      mkdirSync(cell.folder, { recursive: true });
      await (flags.peers ? peers : experiment)(cell);
    }
  };
  await Promise.all(Object.keys(PORTS).map(onOneServer));
}
report(cells, MAIN_ARMS, ALL_ARMS);
