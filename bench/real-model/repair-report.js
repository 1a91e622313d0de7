// The tables of repair.js, from the files that its runs left.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fixed, show } from "../support/measure.js";
import { linesOf, SETS } from "./sets.js";

const PEERS = ["pydantic-ai", "instructor"];

const sum = (all, part) => all.reduce((total, each) => total + part(each), 0);
const mean = (all, part) => sum(all, part) / all.length;

/** For each row: its first attempt, each arm's repair of it if it failed, and each peer's run. */
function trialsOf({ model, set, folder, rows, arms }) {
  const read = (name) => (existsSync(join(folder, name)) ? linesOf(join(folder, name)) : []);
  const results = new Map(
    [...read("first.jsonl"), ...read("arms.jsonl")].map((line) => [line.item, line]),
  );
  const peers = read("peers.jsonl");
  return rows.map((row) => {
    const measured = (line) =>
      line &&
      line.status !== "failed" && {
        valid: Number(Boolean(line.value)),
        score: line.value ? SETS[set].score(row, line.value) : 0,
        ...line.usage,
      };
    const own = (...arm) => measured(results.get(JSON.stringify([model, row.id, ...arm])));
    const peer = (name) => measured(peers.find((line) => line.id === row.id && line.peer === name));
    return {
      first: own(),
      ...Object.fromEntries([
        ...arms.map((arm) => [arm, own(arm)]),
        ...PEERS.map((name) => [name, peer(name)]),
      ]),
    };
  });
}

function showRepairs(title, all, arms) {
  const trials = all.filter((trial) => arms.every((arm) => arm in trial));
  const failures = trials.filter((trial) => arms.every((arm) => trial[arm]));
  const firsts = trials.filter(({ first }) => first).length;
  const line = (arm) => {
    const of = (part) => sum(failures, (trial) => trial[arm][part]);
    const perValid = (tokens) => (of("valid") > 0 ? fixed(tokens / of("valid"), 0) : "-");
    const gain = (trial) => trial[arm].score - trial.resample.score;
    const average = mean(failures, gain);
    const variance = sum(failures, (trial) => (gain(trial) - average) ** 2) / (failures.length - 1);
    const margin = 1.96 * Math.sqrt(variance / failures.length);
    return [
      arm,
      of("valid"),
      perValid(of("outputTokens")),
      perValid(of("inputTokens") + of("outputTokens")),
      fixed(of("score") / failures.length, 2),
      `${fixed(average, 2)} ± ${fixed(margin, 2)}`,
    ];
  };
  show(`${title}: ${failures.length} failures in ${firsts} first replies`, [
    [
      "arm",
      "valid",
      "output tokens per valid",
      "all tokens per valid",
      "score",
      "score − resample's",
    ],
    ...(failures.length > 1 ? arms.map(line) : []),
  ]);
}

function showEndToEnd(title, trials) {
  const shared = trials.filter(
    (trial) => (trial.first?.valid || trial.auto) && PEERS.every((name) => trial[name]),
  );
  if (shared.length === 0) return;
  const line = (name, runsOf) => {
    const of = (part) => sum(shared.flatMap(runsOf), (run) => run[part]);
    const tokens = [of("outputTokens"), of("inputTokens") + of("outputTokens")];
    return [
      name,
      of("valid"),
      fixed(of("score")),
      ...tokens.map((count) => fixed((1000 * of("score")) / count, 2)),
    ];
  };
  show(`${title}, end to end on ${shared.length} rows`, [
    ["", "valid", "right", "right per 1,000 output tokens", "per 1,000 tokens in all"],
    line("mendloop", ({ first, auto }) => (first.valid ? [first] : [first, auto])),
    ...PEERS.map((name) => line(name, (trial) => [trial[name]])),
  ]);
}

export function report(cells, mainArms, allArms) {
  const jobs = new Map();
  for (const cell of cells) {
    const title = `${cell.model}, ${cell.set}`;
    jobs.set(title, [...(jobs.get(title) ?? []), ...trialsOf(cell)]);
  }
  const all = [...jobs.values()].flat();
  jobs.set("In all", all);
  for (const [title, trials] of jobs) showRepairs(title, trials, mainArms);
  showRepairs("Where every arm ran", all, allArms);
  for (const [title, trials] of jobs) showEndToEnd(title, trials);
}
