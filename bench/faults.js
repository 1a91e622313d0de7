// A seeded fault campaign: runs under kill -9, broken streams, dropped replies, 429s, 5xx and hangs.
// usage: node bench/faults.js [--runs N] [--seed N] [--break-order]
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { historyToJSON } from "@temporalio/common/proto-utils";
import { createClient } from "mendloop";
import { throughOutages } from "../dist/temporal/errors.js";
import { Fleet } from "./faults/fleet.js";
import { askGateway, GATEWAY_KEY } from "./faults/gateway-client.js";
import { violationsOf } from "./faults/judge.js";
import { LIMITS, SPARE, startWorld } from "./faults/world.js";
import { CLI, evalJob, ROOT, seeded } from "./support/helpers.js";
import { inParallel } from "./support/measure.js";

const { values: flags } = parseArgs({
  options: {
    runs: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    "break-order": { type: "boolean" },
  },
});
const atLeast = { runs: Number(flags.runs), killsDuringSend: Math.ceil(Number(flags.runs) / 40) };
const random = seeded(flags.seed, "kills");
const scratch = mkdtempSync(join(tmpdir(), "mendloop-faults-"));
const client = await createClient({ home: join(scratch, "home") });
const serverState = () => JSON.parse(readFileSync(join(scratch, "home/server.json"), "utf8"));

const kills = { worker: 0, gateway: 0, server: 0, duringSend: 0 };
const world = await startWorld(flags.seed, (sender) => random() < 0.5 && killWorker(sender));
const taskFiles = [true, false].map((deduplicates) => {
  const scheduler = {
    type: "http",
    url: world.schedulerUrl(deduplicates),
    deduplicates,
    offerTool: true,
    tokenEnv: "MEMBER_NAME",
  };
  const task = evalJob({
    name: taskName(deduplicates),
    model: world.model,
    fallback: { ...world.model, name: SPARE },
    limits: LIMITS,
    scheduler,
  });
  writeFileSync(join(scratch, `${task.name}.json`), JSON.stringify(task));
  return join(scratch, `${task.name}.json`);
});
const env = {
  TEMPORAL_ADDRESS: `127.0.0.1:${serverState().port}`,
  MENDLOOP_HOME: join(scratch, "home"),
};
const cli = flags["break-order"] ? brokenBuild() : CLI;
const workers = await Fleet.start({
  size: 3,
  args: [cli, "worker", ...taskFiles, "--metrics=off"],
  env,
  ready: /Serving/,
});
const gateways = await Fleet.start({
  size: 2,
  args: [
    cli,
    "serve",
    "--port=0",
    `--base-url=${world.model.baseUrl}`,
    `--deadline=${LIMITS.deadline}`,
    `--max-attempts=${LIMITS.maxAttempts}`,
    `--max-transport-retries=${LIMITS.maxTransportRetries}`,
  ],
  env: { ...env, MENDLOOP_SERVE_KEY: GATEWAY_KEY },
  ready: /Base URL: (\S+)\n/,
});

let over = false;
const chaos = (async () => {
  for (let tick = 1; !over; tick += 1) {
    await sleep(1000 + 3000 * random());
    if (tick % 5 === 3) killServer();
    else if (tick % 5 === 1) killGateway();
    else killWorker(workers.anyReady(random)?.name);
  }
})();
// How many kills land in a send depends on how fast workers restart, so a slow machine adds runs.
const runs = [];
while (
  runs.length < atLeast.runs ||
  (kills.duringSend < atLeast.killsDuringSend && runs.length < 4 * atLeast.runs)
) {
  const done = runs.length;
  const count = done === 0 ? atLeast.runs : Math.ceil(atLeast.runs / 2);
  runs.push(...(await inParallel(count, 25, (index) => runToItsEnd(done + index))));
}
over = true;
await chaos;
// Anything still on its way to the scheduler must show up in its log.
await sleep(3000);
const violations = runs.flatMap((run) =>
  violationsOf(run, world.logOf(run.id)).map((rule) => `${run.id}: ${rule}`),
);
await Promise.all([workers.stop(), gateways.stop()]);
await client.close();
world.close();
rmSync(scratch, { recursive: true });

const ends = {};
for (const { outcome } of runs)
  ends[outcome?.reason ?? outcome?.status] = (ends[outcome?.reason ?? outcome?.status] ?? 0) + 1;
const throughGateway = runs.filter(({ answer }) => answer).length;
const onFallback = runs.filter(({ outcome }) =>
  outcome?.steps.some(({ model }) => model === SPARE),
).length;
console.log({
  seed: flags.seed,
  runs: runs.length,
  ends,
  throughGateway,
  onFallback,
  kills,
  ...world.totals(),
  violations: violations.length,
});
console.log(violations.slice(0, 10).join("\n"));

const weak =
  (ends.dispatched ?? 0) + (ends.accepted_draft ?? 0) < runs.length / 2 ||
  kills.duringSend < atLeast.killsDuringSend ||
  [throughGateway, onFallback, kills.gateway, world.totals().streamsBroken].includes(0);
if (flags["break-order"]) {
  console.log(
    violations.length > 0
      ? "The campaign caught the broken order."
      : "The campaign missed the broken order.",
  );
  process.exitCode = violations.length > 0 ? 0 : 1;
} else {
  if (weak) console.log("Too few runs had a value, or met one of the faults, for this to count.");
  process.exitCode = violations.length > 0 || weak ? 1 : 0;
}

function taskName(deduplicates) {
  return deduplicates ? "deduplicating" : "plain";
}

function killWorker(name) {
  const sending = world.isSending(name);
  if (!workers.kill(name)) return;
  kills.worker += 1;
  if (sending) kills.duringSend += 1;
}

function killGateway() {
  if (gateways.kill(gateways.anyReady(random)?.name)) kills.gateway += 1;
}

/** The client's lease brings it back. */
function killServer() {
  try {
    process.kill(serverState().pid, "SIGKILL");
    kills.server += 1;
  } catch {
    // It has not come back from the last kill.
  }
}

/** As an orchestrator would: on any error, ask for the same id again. */
async function runToItsEnd(number) {
  const id = `run-${number}`;
  const errors = [];
  for (
    const giveUpAt = Date.now() + 10 * LIMITS.deadline;
    Date.now() < giveUpAt;
    await sleep(300)
  ) {
    try {
      const ended = await (number % 5 === 4
        ? askGateway(gateways.anyReady(random).url, id, number % 2 === 0)
        : askWorkers(id, taskName(number % 4 > 0)));
      const { startTime } = await client.temporal.workflow.getHandle(id).describe();
      return { id, ...ended, deadlineAt: startTime.getTime() + LIMITS.deadline };
    } catch (error) {
      // The server, the gateway or every worker is down.
      errors.push(`${new Date().toISOString()} ${error.message}`);
    }
  }
  const history = await throughOutages(() =>
    client.temporal.workflow.getHandle(id).fetchHistory(),
  ).then(historyToJSON, String);
  console.error([`${id} has no outcome.`, ...errors.slice(-20), history].join("\n"));
  return { id };
}

async function askWorkers(id, task) {
  return { outcome: await client.run(task, { id, input: id, dispatch: true, limits: LIMITS }) };
}

/** A copy of the build that sends first, and reserves only once the scheduler has confirmed. */
function brokenBuild() {
  const copy = join(ROOT, "node_modules/.cache/mendloop-broken");
  for (const name of ["dist", "package.json"])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  const ledger = join(copy, "dist/loop/ledger.js");
  const [source, reserve] = [readFileSync(ledger, "utf8"), "run.ledger.set(job.digest, entry);"];
  writeFileSync(
    ledger,
    source.replace(reserve, "").replace("const sent =", `${reserve}\nconst sent =`),
  );
  return join(copy, "dist/cli/main.js");
}
