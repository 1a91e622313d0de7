// Each command from a cold process, on the embedded server where it needs one.
// usage: node bench/commands.js
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { evalJob, launch, launchCli, MALFORMED, modelServer, VALID } from "./support/helpers.js";
import { fixed, interleaved, scratchFolder, show, spreadOf } from "./support/measure.js";

const cwd = scratchFolder();
const server = await modelServer(({ raw }) => (raw.includes("int_type") ? VALID : MALFORMED), {
  keepBodies: false,
});
const lines = (count, row) => `${JSON.stringify(row)}\n`.repeat(count);
const FILES = {
  "task.json": JSON.stringify(evalJob({ model: server.model })),
  "stops.json": JSON.stringify(evalJob({ model: server.model, limits: { maxAttempts: 1 } })),
  "large.json": JSON.stringify("word ".repeat(200_000)),
  "10-items.jsonl": lines(10, { text: "x", topic: "maths", label: "dev" }),
  "1-reply.jsonl": lines(1, { reply: VALID }),
  "100000-replies.jsonl": lines(100_000, { reply: `Here:\n\`\`\`json\n${VALID}\n\`\`\`` }),
};
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);

let count = 0;
const start = (command) =>
  launchCli(command.replace("NEW", `out-${++count}`).split(" "), {
    cwd,
    env: { MENDLOOP_HOME: "home" },
  });

async function mendloop(command) {
  const { code, stderr } = await start(command).done;
  if (code !== (command.includes("stops.json") ? 3 : 0)) throw new Error(`${command}: ${stderr}`);
}

/** A command that serves until it is interrupted, from its start to its stop. */
async function upAndDown(command) {
  const running = start(command);
  await running.said(/Temporal UI/);
  await running.kill("SIGTERM");
}

await mendloop("run task.json --input x --id past");
await mendloop("batch task.json 10-items.jsonl --out results.jsonl");
await mendloop("batch stops.json 10-items.jsonl --out stops.jsonl");

const COMMANDS = [
  "--help",
  "init NEW",
  "limits results.jsonl",
  "report results.jsonl",
  "report results.jsonl results.jsonl --score /split --by topic --against label --min-score 1",
  "report results.jsonl --csv table.csv",
  "report results.jsonl --html page.html",
  "check task.json 1-reply.jsonl",
  "check task.json 100000-replies.jsonl",
  "run task.json --input x",
  "run task.json --input-json @large.json",
  "batch task.json 10-items.jsonl --out NEW",
  "batch stops.json 10-items.jsonl --out stops.jsonl --retry-exhausted",
  "experiment task.json 10-items.jsonl --out NEW",
  "list",
  "list --items",
  "show past",
  "show past --attempt 2",
  "prune --dry-run",
  "replay past",
  "reconcile past",
  "cancel past",
];
const SERVERS = ["worker task.json", `serve --port 0 --base-url ${server.baseUrl}`, "ui"];
const contestants = {
  "(node itself)": () => launch(process.execPath, ["-e", ""]).done,
  ...Object.fromEntries(COMMANDS.map((command) => [command, () => mendloop(command)])),
  ...Object.fromEntries(SERVERS.map((command) => [command, () => upAndDown(command)])),
};
const times = await interleaved(contestants, 3, 1);
server.close();
show("Commands, median", [
  ["", "ms"],
  ...Object.entries(times).map(([command, all]) => [command, fixed(spreadOf(all).p50, 0)]),
]);
