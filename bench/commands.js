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
  "large.json": JSON.stringify("word ".repeat(200_000)),
  "10-items.jsonl": lines(10, { text: "x" }),
  "1-reply.jsonl": lines(1, { reply: VALID }),
  "100000-replies.jsonl": lines(100_000, { reply: `Here:\n\`\`\`json\n${VALID}\n\`\`\`` }),
};
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(cwd, name), text);

let count = 0;
async function mendloop(command) {
  const { code, stderr } = await launchCli(command.replace("NEW", `out-${++count}`).split(" "), {
    cwd,
    env: { MENDLOOP_HOME: "home" },
  }).done;
  if (code !== 0) throw new Error(`${command}: ${stderr}`);
}
await mendloop("run task.json --input x --id past");
await mendloop("batch task.json 10-items.jsonl --out results.jsonl");

const COMMANDS = [
  "--help",
  "limits results.jsonl",
  "report results.jsonl",
  "report results.jsonl --html page.html",
  "check task.json 1-reply.jsonl",
  "check task.json 100000-replies.jsonl",
  "run task.json --input x",
  "run task.json --input-json @large.json",
  "batch task.json 10-items.jsonl --out NEW",
  "experiment task.json 10-items.jsonl --out NEW",
  "list",
  "list --items",
  "show past",
  "show past --attempt 2",
  "prune --dry-run",
  "replay past",
  "reconcile past",
];
const contestants = {
  "(node itself)": () => launch(process.execPath, ["-e", ""]).done,
  ...Object.fromEntries(COMMANDS.map((command) => [command, () => mendloop(command)])),
};
const times = await interleaved(contestants, 3, 1);
server.close();
show("Commands, median", [
  ["", "ms"],
  ...Object.entries(times).map(([command, all]) => [command, fixed(spreadOf(all).p50, 0)]),
]);
