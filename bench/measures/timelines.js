import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { EMBEDDED, everyone, simulatedModel } from "../support/contestants.js";
import { CLI, evalJob, FORBIDDEN, job, launch, ROOT, VALID } from "../support/helpers.js";
import { fixed, scratchFolder, show } from "../support/measure.js";

const WRONG = job("dev", "many");
const TIMELINES = {
  "repair at 11 s of 10": [
    10_000,
    (n) =>
      [
        { after: 4000, reply: WRONG },
        { after: 7000, reply: VALID },
      ][n],
  ],
  hang: [10_000, () => ({ hang: true })],
  "500 for ever, 60 s": [60_000, () => ({ http: 500 })],
  "forbidden, then valid": [10_000, (n) => [FORBIDDEN, VALID][n]],
  '"500", then valid': [10_000, (n) => [job("dev", "500"), VALID][n]],
};

const endOf = ({ value, error }) =>
  error ?? (value?.split === "dev" ? "value" : `accepts ${JSON.stringify(value)}`);

export default async function timelines() {
  const { settings, ticket, requestsOf } = await simulatedModel({ policy: true });
  const byDeadline = {
    10_000: await everyone(settings),
    60_000: await everyone({ ...settings, deadlineMs: 60_000 }),
  };
  const names = Object.keys(byDeadline[10_000]);
  const cell = async (run, script) => {
    const [prompt, began] = [ticket(script), Date.now()];
    return `${endOf(await run(prompt))}, ${requestsOf(prompt)} req, ${fixed((Date.now() - began) / 1000, 0)} s`;
  };
  const row = async ([title, [deadline, script]]) => [
    title,
    ...(await Promise.all(names.map((name) => cell(byDeadline[deadline][name], script)))),
  ];
  const rows = await Promise.all(Object.entries(TIMELINES).map(row));
  const crashes = await Promise.all(
    names.map((name) => crash(name, { ...settings, deadlineMs: 90_000 }, ticket, requestsOf)),
  );
  show("What each does, with 2 attempts", [
    ["", ...names],
    ...rows,
    ["kill -9 in the repair, start again", ...crashes],
  ]);
}

/** The model gets each fresh conversation wrong, and its first repair request hangs. */
async function crash(name, settings, ticket, requestsOf) {
  const prompt = ticket((n, { body }) =>
    n === 1
      ? { hang: true }
      : body.messages.some(({ role }) => role === "assistant")
        ? VALID
        : WRONG,
  );
  const cwd = scratchFolder();
  const model = { provider: "openai-compatible", name: "mock", baseUrl: settings.baseUrl };
  writeFileSync(
    join(cwd, "task.json"),
    JSON.stringify(evalJob({ model, limits: { deadline: settings.deadlineMs } })),
  );
  const args =
    name === "mendloop"
      ? [CLI, "run", "task.json", "--input", prompt, "--id", prompt, "--json"]
      : [`${ROOT}bench/support/run-once.js`, name, JSON.stringify(settings), prompt];
  const start = () => launch(process.execPath, args, { cwd, env: { TEMPORAL_ADDRESS: EMBEDDED } });
  const first = start();
  while (requestsOf(prompt) < 2) {
    if (first.child.exitCode !== null) throw new Error(`${name}: ${first.output.stderr}`);
    await sleep(20);
  }
  first.child.kill("SIGKILL");
  const began = Date.now();
  const { stdout } = await start().done;
  const calls = requestsOf(prompt);
  return `${endOf(JSON.parse(stdout))}, ${calls === 3 ? "resumes" : "starts over"}, ${calls} req, ${fixed((Date.now() - began) / 1000, 0)} s`;
}
