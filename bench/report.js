// The report command on a large batch of a judge, from a cold process, and its page in Chromium.
// usage: node bench/report.js [ITEMS]
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchCli, loadHelper, modelServer, seeded } from "./support/helpers.js";
import { fixed, interleaved, scratchFolder, show, spreadOf, timed } from "./support/measure.js";

const count = Number(process.argv[2] ?? 100_000);
const cwd = process.env.KEEP_IN ?? scratchFolder();
const random = seeded(1);
const words = (length) => Array.from({ length }, () => random().toString(36).slice(2, 8)).join(" ");
const verdict = () => (random() < 0.6 ? "pass" : "fail");

const server = await modelServer(
  () => JSON.stringify({ reason: words(20), verdict: random() < 0.15 ? "unsure" : verdict() }),
  { keepBodies: false },
);
const task = {
  name: "judge",
  model: { ...server.model, price: { input: 1, output: 4 } },
  prompt: "Grade {{input.answer}}",
  repair: "regenerate",
  schema: {
    type: "object",
    properties: { reason: { type: "string" }, verdict: { enum: ["pass", "fail"] } },
    required: ["reason", "verdict"],
  },
};
const row = (_, index) =>
  JSON.stringify({ topic: `topic ${index % 12}`, label: verdict(), answer: words(180) });
writeFileSync(join(cwd, "task.json"), JSON.stringify(task));
writeFileSync(join(cwd, "items.jsonl"), Array.from({ length: count }, row).join("\n"));

async function mendloop(command, expected = 0) {
  const env = { MENDLOOP_HOME: "home" };
  const { code, stderr } = await launchCli(command.split(" "), { cwd, env }).done;
  if (code !== expected) throw new Error(`${command}: ${stderr}`);
}
await mendloop("batch task.json items.jsonl --out results.jsonl --concurrency 64", 3);
server.close();

const FLAGS = [
  "--json",
  "--by topic --against label",
  "results.jsonl",
  "--csv table.csv",
  "--html page.html",
];
const contestants = FLAGS.map((flags) => [
  flags,
  () => mendloop(`report --score /verdict results.jsonl ${flags}`),
]);
const times = await interleaved(Object.fromEntries(contestants), 3);

const browser = await (await loadHelper("chromium")).launchChromium();
const page = await browser.newPage();
const firstItem = page.locator("details").first();
const STEPS = {
  "open the page": () =>
    page.goto(`file://${join(cwd, "page.html")}`).then(() => firstItem.waitFor()),
  "filter it": () => page.getByLabel("reason").selectOption("attempts"),
  "open an item": async () => {
    await firstItem.locator("summary").click();
    await firstItem.locator("pre").first().waitFor();
  },
};
for (let round = 0; round < 3; round += 1) {
  await page.goto("about:blank");
  for (const [name, step] of Object.entries(STEPS)) (times[name] ??= []).push(await timed(step));
}
await browser.close();

const megabytes = fixed(statSync(join(cwd, "page.html")).size / 1e6, 0);
show(`report on ${count} items, median; the page has ${megabytes} MB`, [
  ["", "seconds"],
  ...Object.entries(times).map(([name, ms]) => [name, fixed(spreadOf(ms).p50 / 1000, 2)]),
]);
