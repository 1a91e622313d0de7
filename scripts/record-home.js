// Records what a release stores: batches of every kind, and the embedded database with its key.
// usage: node scripts/record-home.js BUILT_CHECKOUT_OF_THE_RELEASE FOLDER
// FOLDER must hold tasks.mjs. Nothing is replaced: users hold files just like these.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { evalJob, launch, MALFORMED, modelServer, VALID } from "../bench/support/helpers.js";

const [release, folder] = process.argv.slice(2).map((path) => resolve(path));
const cwd = fs.mkdtempSync(join(tmpdir(), "mendloop-"));
const home = join(cwd, ".mendloop");
const entry = join(release, "dist/index.js");
const read = (name) =>
  fs.existsSync(join(cwd, name)) ? fs.readFileSync(join(cwd, name), "utf8") : "";
const keep = (name, content) => fs.writeFileSync(join(folder, name), content, { flag: "wx" });
const start = (line, env) =>
  launch(process.execPath, [join(release, "dist/cli/main.js"), ...line.split(" ")], {
    cwd,
    env: { MENDLOOP_ENTRY: entry, ...env },
  });
const items = (count, special = {}, common = {}) =>
  Array.from({ length: count }, (_, at) => ({ id: `i${at}`, ...common, ...special[at] }));
const scripts = (answers) => answers.map((script) => ({ script: [script].flat() }));

/** `killAt` is how many calls it makes before `kill -9`. */
const BATCHES = {
  throttled: {
    flags: "--concurrency 6",
    rows: items(
      20,
      scripts([429, [429, 429], 429, "malformed", "forbidden", "hang", [500, 500, 500]]),
      { ms: 50 },
    ),
  },
  tokens: {
    flags: "--concurrency 4 --max-batch-tokens 1000",
    rows: items(12, {}, { script: ["malformed"] }),
  },
  dispatch: {
    flags: "--concurrency 3 --dispatch",
    rows: items(6, scripts(["malformed", "forbidden"])),
  },
  segments: { flags: "--concurrency 130", rows: items(150, { 70: { script: ["malformed"] } }) },
  retried: {
    flags: "--concurrency 2",
    again: " --retry-failed",
    rows: items(4, scripts(["stall", "valid", 400])),
  },
  reruns: {
    flags: "--concurrency 2",
    killAt: 5,
    again: "",
    rows: items(8, scripts(["valid", "valid", "valid", "stall", "stall"])),
  },
  killed: {
    flags: "--concurrency 2",
    killAt: 7,
    rows: items(12, scripts(["valid", "malformed", "valid", "valid", "stall", "stall"])),
  },
  "killed-dispatch": {
    flags: "--concurrency 2 --dispatch",
    killAt: 4,
    rows: items(8, { 2: { id: "cut" }, 3: { script: ["stall"] } }),
  },
};

fs.copyFileSync(join(folder, "tasks.mjs"), join(cwd, "tasks.mjs"));
const client = await (await import(entry)).createClient({ home });
// The usual year would one day delete these histories in the middle of a test.
await client.temporal.workflowService.updateNamespace({
  namespace: "default",
  config: { workflowExecutionRetentionTtl: { seconds: 100 * 365 * 86_400 } },
});
await sleep(1000);

async function killedAfter(calls, line) {
  fs.rmSync(join(cwd, "calls.log"), { force: true });
  const command = start(line, { STALL: "1" });
  while (read("calls.log").split("\n").length <= calls) await sleep(50);
  await sleep(700);
  await command.kill();
}

const commands = {};
for (const [name, { flags, rows, killAt, again }] of Object.entries(BATCHES)) {
  fs.writeFileSync(
    join(cwd, `${name}.items.jsonl`),
    rows.map((row) => `${JSON.stringify(row)}\n`).join(""),
  );
  const line = `batch tasks.mjs ${name}.items.jsonl --out ${name}.jsonl --id ${name} ${flags}`;
  commands[name] = line;
  await (killAt ? killedAfter(killAt, line) : start(line).done);
  if (again !== undefined) await sleep(killAt ? 5000 : 0).then(() => start(line + again).done);
  for (const file of [".items.jsonl", ".jsonl", ".jsonl.batch.json", ".jsonl.batch.items"])
    keep(name + file, read(name + file));
}

const server = await modelServer([MALFORMED, VALID]);
fs.writeFileSync(join(cwd, "task.json"), JSON.stringify(evalJob({ model: server.model })));
commands.run = "run task.json --input smoke --id run --json";
keep("run.outcome.json", (await start(commands.run).done).stdout);
keep("task.json", read("task.json"));
server.close();
commands["killed-run"] =
  'run tasks.mjs --input-json {"id":"one","script":["malformed","stall"]} --id killed-run --json';
await killedAfter(2, commands["killed-run"]);
keep("commands.json", `${JSON.stringify(commands, null, 2)}\n`);

await sleep(1000);
await client.close();
// The server is killed, so its last writes are in the log beside the database. Both are kept.
const files = fs.readdirSync(home).filter((name) => /^(temporal\.db|key\.json|claims)/.test(name));
keep(
  "database.tar.gz",
  execFileSync("tar", ["-czC", home, "--owner=0", "--group=0", ...files], { maxBuffer: Infinity }),
);
fs.rmSync(cwd, { recursive: true });
