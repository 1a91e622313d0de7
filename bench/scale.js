// Large batches through the CLI, slot use under heavy tails, recovery from a kill, and a large repository.
// usage: node bench/scale.js
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checkReply, createClient, definePlanTask } from "mendloop";
import {
  evalJob,
  FILES,
  GOOD_PLAN,
  launch,
  launchCli,
  makeRepository,
  modelServer,
  seeded,
  SETTINGS,
  VALID,
} from "./support/helpers.js";
import { fixed, scratchFolder, show, timed } from "./support/measure.js";

const cwd = scratchFolder();
const home = join(cwd, "home");
const env = { MENDLOOP_HOME: home };
const write = (name, value) =>
  writeFileSync(join(cwd, name), typeof value === "string" ? value : JSON.stringify(value));
const peakMegabytes = (pid) =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;

async function batch(name, count, script, concurrency) {
  const server = await modelServer(script, { keepBodies: false });
  write(`${name}.json`, evalJob({ model: server.model, limits: { deadline: "2m" } }));
  write(
    `${name}.jsonl`,
    Array.from(
      { length: count },
      (_, id) => `{"id": "item-${id}", "text": "Some text to judge."}\n`,
    ).join(""),
  );
  const command = launchCli(
    [
      "batch",
      `${name}.json`,
      `${name}.jsonl`,
      "--out",
      `${name}.out`,
      "--concurrency",
      String(concurrency),
    ],
    { cwd, env },
  );
  let megabytes = 0;
  const watch = setInterval(
    () =>
      command.child.exitCode === null &&
      (megabytes = Math.max(megabytes, peakMegabytes(command.child.pid))),
    200,
  );
  const ms = await timed(() => command.done);
  clearInterval(watch);
  server.close();
  const { code, stderr } = await command.done;
  if (code !== 0 || server.requests.length !== count)
    throw new Error(`${server.requests.length} requests: ${stderr}`);
  return { ms, megabytes, requests: server.requests };
}

const PARTS = {
  async batches() {
    const long = JSON.stringify({ ...JSON.parse(VALID), notes: "x".repeat(50_000) });
    const rows = [["", "seconds", "items/s", "peak MB of the command", "report, seconds"]];
    for (const [title, count, reply] of [
      ["10,000 items", 10_000, VALID],
      ["100,000 items", 100_000, VALID],
      ["2,000 replies of 50 KB", 2000, long],
    ]) {
      const { ms, megabytes } = await batch(`b${count}`, count, () => reply, 64);
      const reportMs = await timed(
        () => launchCli(["report", `b${count}.out`, "--html", "report.html"], { cwd }).done,
      );
      rows.push([
        title,
        fixed(ms / 1000),
        fixed((1000 * count) / ms, 0),
        fixed(megabytes, 0),
        fixed(reportMs / 1000),
      ]);
    }
    show("mendloop batch, 64 at a time, against an instant model", rows);
  },

  async slots() {
    const rows = [["median latency, ms", "slots", "items", "busy"]];
    for (const [median, slots, count] of [
      [500, 32, 1500],
      [100, 16, 2500],
    ]) {
      const random = seeded(median);
      // Pareto with shape 1.5, cut off at 100 times the median.
      const latency = () => median * Math.min((2 * random()) ** (-1 / 1.5), 100);
      const { requests } = await batch(
        `s${median}`,
        count,
        () => ({ after: latency(), reply: VALID }),
        slots,
      );
      const [from, to] = [requests[0].at, requests.at(-1).at];
      const busy = requests.reduce(
        (sum, { at, answeredAt }) => sum + Math.min(answeredAt, to) - at,
        0,
      );
      rows.push([median, slots, count, `${fixed((100 * busy) / (slots * (to - from)))}%`]);
    }
    show(
      "Slots busy at the model server until the last item is admitted, under heavy-tailed latencies",
      rows,
    );
  },

  async recovery() {
    let hang = true;
    const server = await modelServer(() => (hang ? { hang } : { after: 8000, reply: VALID }));
    write("task.json", evalJob({ model: server.model, limits: { deadline: "2m" } }));
    const client = await createClient({ home });
    const startWorker = async () => {
      const worker = launchCli(["worker", "task.json"], { cwd, env });
      return (await worker.said(/Serving/)) && worker;
    };
    const gaps = [];
    let worker = await startWorker();
    for (let round = 0; round < 5; round += 1) {
      const seen = server.requests.length;
      const handle = await client.start("eval-job");
      const next = await startWorker();
      await sleep(200 * round);
      await worker.kill();
      const killedAt = Date.now();
      while (server.requests.length < seen + 2) await sleep(5);
      gaps.push(server.requests.at(-1).at - killedAt);
      await handle.cancel().then(() => handle.result());
      worker = next;
    }

    hang = false;
    const seen = server.requests.length;
    const spinners = Array.from({ length: 2 * availableParallelism() }, () =>
      launch(process.execPath, [
        "-e",
        "for (const end = Date.now() + 120_000; Date.now() < end; );",
      ]),
    );
    const outcomes = await Promise.all(
      Array.from({ length: 200 }, () => client.run("eval-job", { limits: { deadline: "2m" } })),
    );
    await Promise.all([worker, ...spinners].map((each) => each.kill()));
    await client.close();
    server.close();
    show("Workers", [
      [
        "From kill -9 to the repeated call on another, slowest of 5",
        `${fixed(Math.max(...gaps) / 1000)} s`,
      ],
      [
        `200 calls of 8 s at once, beside ${spinners.length} busy processes`,
        `${server.requests.length - seen} requests, ${outcomes.filter(({ value }) => value).length} valid`,
      ],
    ]);
  },

  async repository() {
    const paths = Array.from(
      { length: 50_000 },
      (_, index) => `src/p${index % 500}/m${index >> 1}${index % 2 ? ".test" : ""}.ts`,
    );
    const root = makeRepository(join(cwd, "repo"), {
      ...FILES,
      ...Object.fromEntries(paths.map((path) => [path, ""])),
    });
    const fresh = () =>
      definePlanTask({ name: "plan", model: () => "", plan: { root, ...SETTINGS } });
    const act = (index) => (task) =>
      task.definition.evidence[index].run({ path: "src/cart.ts" }, {});
    const works = {
      read_file: act(0),
      related_tests: act(1),
      "checking a plan": (task) => checkReply(task, JSON.stringify(GOOD_PLAN)),
    };
    const rows = [["", "first, ms", "later, ms"]];
    for (const [name, work] of Object.entries(works)) {
      const task = fresh();
      rows.push([name, fixed(await timed(() => work(task))), fixed(await timed(() => work(task)))]);
    }
    show("A repository of 50,000 files", rows);
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS))
  await PARTS[name]();
