import { createClient, defineTask } from "../../dist/index.js";
import { evalJob, modelServer, VALID } from "../support/helpers.js";
import { fixed, scratchFolder, show } from "../support/measure.js";

const RUNS = 500;
const MODEL_MS = 20_000;

/** What a gateway does: one client with its own worker, and a run for each of many slow requests. */
export default async function slowRuns() {
  const { model, requests } = await modelServer(() => ({ reply: VALID, after: MODEL_MS }));
  const task = defineTask(evalJob({ model, limits: { deadline: "3m" } }));
  const client = await createClient({ home: scratchFolder(), tasks: [task] });
  const [began, cpuBefore] = [Date.now(), process.cpuUsage()];
  const outcomes = await Promise.all(
    Array.from({ length: RUNS }, (_, input) =>
      client.run(task, { input }).catch((error) => console.error(error.message)),
    ),
  );
  const [ended, { user, system }] = [Date.now(), process.cpuUsage(cpuBefore)];
  await client.close();

  const openAt = (time) =>
    requests.filter(({ at, endedAt }) => at <= time && time < endedAt).length;
  show(`${RUNS} runs at once, on a model that takes ${MODEL_MS / 1000} s`, [
    [
      "accepted",
      "calls counted",
      "requests",
      "most at once",
      "all sent, s",
      "all ended, s",
      "CPU, s",
    ],
    [
      outcomes.filter((outcome) => outcome?.status === "accepted_draft").length,
      outcomes.reduce((sum, outcome) => sum + (outcome?.usage.modelCalls ?? 0), 0),
      requests.length,
      Math.max(...requests.map(({ at }) => openAt(at))),
      fixed((requests.at(-1).at - began) / 1000),
      fixed((ended - began) / 1000),
      fixed((user + system) / 1e6),
    ],
  ]);
}
