// Forces each branch of plan repair with a planted draft, and measures how a model recovers.
// usage: node bench/plans.js --model NAME [--base-url URL] [--provider P] [--runs N]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildReport, createClient, definePlanTask } from "mendloop";
import { fraction } from "../dist/analysis/views/numbers.js";
import { drawTable } from "../dist/analysis/views/table.js";
import { BRANCHES, FILES, GOAL, makeRepository, SETTINGS } from "./support/helpers.js";

const text = { type: "string" };
const { values: flags } = parseArgs({
  options: {
    model: text,
    "base-url": text,
    provider: { ...text, default: "openai-compatible" },
    runs: { ...text, default: "5" },
  },
});
const scratch = mkdtempSync(join(tmpdir(), "mendloop-plans-"));
const settings = {
  plan: { root: makeRepository(join(scratch, "repo"), FILES), ...SETTINGS },
  limits: { deadline: "30m" },
  maxOutputTokens: 400,
  temperature: 0.7,
};
const task = definePlanTask({
  ...settings,
  name: "plan",
  model: { provider: flags.provider, name: flags.model, baseUrl: flags["base-url"] },
});

// The same model, but each completion meets one 503 first.
async function model(request) {
  const answered = await task.models[0].ask(request, { timeLeft: () => task.limits.deadline });
  if (answered.kind === "fault") throw new Error(answered.message);
  return answered;
}
const faulted = new Set();
const flaky = definePlanTask({
  ...settings,
  name: "flaky-plan",
  model(request) {
    if (faulted.has(request.key)) return model(request);
    faulted.add(request.key);
    throw Object.assign(new Error("planted"), { status: 503 });
  },
});

const client = await createClient({ tasks: [task, flaky], home: join(scratch, "home") });
const HEADINGS = [
  "branch",
  "error provoked",
  "branch reached",
  "actions completed",
  "revisions valid",
  "runs accepted",
];
async function measure(branch) {
  const items = Array.from({ length: Number(flags.runs) }, () => ({
    input: GOAL,
    draft: branch.draft,
  }));
  const results = [];
  for await (const result of client.batch(branch.transport ? flaky : task, items, {
    concurrency: 1,
  }))
    results.push(result);
  const { repair } = await buildReport(results);
  const count = (test) =>
    `${results.filter(({ steps }) => test(steps)).length} of ${results.length}`;
  const reached = (steps) =>
    branch.transport
      ? steps[1]?.result === "fault" && steps[2]?.attempt === 2
      : steps.some(({ action }) => action === branch.action.name);
  const measures = [repair.actionSuccess, repair.revisionSuccess, repair.runSuccess].map(fraction);
  return [
    branch.name,
    count((steps) => steps[0].errors[0]?.code === branch.code),
    count(reached),
    ...measures,
  ];
}
const transport = { ...BRANCHES[2], name: "transport failure", transport: true };
const rows = [HEADINGS, ...(await Promise.all([...BRANCHES, transport].map(measure)))];
await client.close();
rmSync(scratch, { recursive: true });
console.log(`${flags.model}\n${drawTable(rows)}`);
