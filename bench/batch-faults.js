// The batch matrix of the fault campaign: each cell is one `mendloop batch` that is suspended,
// woken, killed and run again, and is then judged from the model's and the scheduler's own logs.
// usage: node bench/batch-faults.js [--servers embedded,stock,postgres] [--short]
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { createClient } from "mendloop";
import {
  evalJob,
  launchCli,
  loadHelper,
  modelServer,
  promptOf,
  schedulerServer,
} from "./support/helpers.js";
import { inParallel } from "./support/measure.js";

const { values: flags } = parseArgs({
  options: {
    servers: { type: "string", default: "embedded,stock,postgres" },
    short: { type: "boolean" },
  },
});
/** The last is just under the limit of 1 MB. */
const SIZES = [1000, 95_000, 500_000, 1_040_000];
/** Longer than the silence after which the server takes a worker for dead. */
const SUSPENDED_MS = 4500;
const WHOLE = SIZES.flatMap((bytes) =>
  [16, 64].flatMap((concurrency) =>
    [false, true].map((dispatch) => ({ bytes, concurrency, dispatch })),
  ),
);
const SHORT = [
  { bytes: 95_000, concurrency: 64, dispatch: false },
  { bytes: 500_000, concurrency: 16, dispatch: true },
];

const { startPostgresServer, startStockServer } = await loadHelper("temporal-servers");
const SERVERS = { embedded: startEmbedded, stock: startStockServer, postgres: startPostgresServer };

let broken = 0;
for (const name of flags.servers.split(",")) {
  const server = await SERVERS[name]();
  await inParallel((flags.short ? SHORT : WHOLE).length, 2, async (index) => {
    const cell = (flags.short ? SHORT : WHOLE)[index];
    const { violations, ...seen } = await runCell(cell, server);
    console.log(JSON.stringify({ server: name, ...cell, ...seen, violations }));
    broken += violations.length;
  }).finally(() => server.close());
}
console.log(`${broken} violations`);
process.exit(broken > 0 ? 1 : 0);

async function startEmbedded() {
  const home = mkdtempSync(join(tmpdir(), "mendloop-faults-"));
  const client = await createClient({ home });
  return { home, close: () => client.close().then(() => rmSync(home, { recursive: true })) };
}

async function runCell({ bytes, concurrency, dispatch }, { home, address }) {
  const ids = Array.from({ length: 2 * concurrency }, (_, index) => `i${index}`);
  const valueOf = (item) => ({
    split: "dev",
    num_samples: 1,
    item,
    notes: "".padEnd(bytes, `${item} `),
  });
  const calls = [];
  const model = await modelServer(
    async (request) => {
      const prompt = promptOf(request);
      const [, item] = /"id":"(i\d+)"/.exec(prompt);
      const repair = prompt.includes("was rejected");
      calls.push({ item, repair, go: request.headers.authorization });
      await sleep(300 + (Number(item.slice(1)) % 8) * 50);
      return JSON.stringify({
        ...valueOf(item),
        ...(item.endsWith("3") && !repair && { num_samples: "1" }),
      });
    },
    { keepBodies: false },
  );
  // Half the cells have a scheduler that deduplicates, whose lost sends are repeated.
  const deduplicates = concurrency === 16;
  const jobs = [];
  const scheduler = await schedulerServer(({ key, body }) => {
    if (!deduplicates || !jobs.some((job) => job.key === key))
      jobs.push({ key, item: body.item, whole: body.notes === valueOf(body.item).notes });
    return { after: 100 };
  });

  const cwd = mkdtempSync(join(tmpdir(), "mendloop-faults-"));
  const task = evalJob({
    model: { ...model.model, apiKeyEnv: "GO" },
    repair: "regenerate",
    limits: { deadline: "3m", maxDispatches: 1 },
    scheduler: { type: "http", url: scheduler.url, deduplicates },
  });
  writeFileSync(join(cwd, "task.json"), JSON.stringify(task));
  writeFileSync(join(cwd, "items.jsonl"), ids.map((id) => `{"id":"${id}"}\n`).join(""));
  const command = `batch task.json items.jsonl --out out.jsonl --concurrency ${concurrency}${dispatch ? " --dispatch" : ""}`;
  const start = (go) =>
    launchCli(command.split(" "), {
      cwd,
      env: { GO: go, MENDLOOP_HOME: home ?? cwd, TEMPORAL_ADDRESS: address },
    });
  // A kill may leave the last line half written.
  const lines = () =>
    existsSync(join(cwd, "out.jsonl"))
      ? readFileSync(join(cwd, "out.jsonl"), "utf8")
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];

  const began = Date.now();
  const first = start("first");
  const reaching = async (count) => {
    while (calls.length < count && (first.child.exitCode ?? first.child.signalCode) === null)
      await sleep(10);
  };
  await reaching(concurrency);
  first.child.kill("SIGSTOP");
  await sleep(SUSPENDED_MS);
  first.child.kill("SIGCONT");
  await reaching(1.75 * concurrency);
  await first.kill();
  const killed = first.child.signalCode === "SIGKILL";
  const finishedFirst = new Set(lines().map(({ item }) => item));
  const { stderr } = await start("second").done;
  const results = lines();
  [model, scheduler].forEach((server) => server.close());
  rmSync(cwd, { recursive: true });

  const distinct = (entries, part) => new Set(entries.map(part)).size;
  const cutOffSend = ({ reason, dispatches }) =>
    !deduplicates && reason === "scheduler" && dispatches[0].state === "unknown";
  const hasItsValue = ({ item, status, value }) =>
    status === (dispatch ? "dispatched" : "accepted_draft") && value.notes === valueOf(item).notes;
  const ledgers = new Map(
    results.flatMap(({ dispatches }) => dispatches.map(({ key, state }) => [key, state])),
  );
  const rules = {
    "the first command ended before it was killed": !killed,
    [`an item is missing or repeated: ${stderr.slice(-300)}`]:
      results.length !== ids.length || distinct(results, ({ item }) => item) !== ids.length,
    "an item lacks its own value": !results.every(
      (result) => hasItsValue(result) || cutOffSend(result),
    ),
    "a living worker paid twice": distinct(calls, (call) => JSON.stringify(call)) < calls.length,
    "a finished item was paid for again": calls.some(
      ({ item, go }) => go.endsWith("second") && finishedFirst.has(item),
    ),
    "a job ran twice": distinct(jobs, ({ item }) => item) < jobs.length,
    "a job is damaged, or not in a ledger": jobs.some(
      ({ key, whole }) => !whole || (ledgers.get(key) ?? "rejected") === "rejected",
    ),
    "a ledger confirms a job that does not exist": [...ledgers].some(
      ([key, state]) => state === "confirmed" && !jobs.some((job) => job.key === key),
    ),
  };
  return {
    items: results.length,
    calls: calls.length,
    jobs: jobs.length,
    sendsCutOff: results.filter(cutOffSend).length,
    seconds: Math.round((Date.now() - began) / 1000),
    violations: Object.keys(rules).filter((rule) => rules[rule]),
  };
}
