import { randomBytes } from "node:crypto";
import { createClient, defineTask } from "../../dist/index.js";
import { evalJob, MALFORMED, VALID } from "../support/helpers.js";
import { fixed, interleaved, scratchFolder, show, spreadOf } from "../support/measure.js";

const SIZES_MB = [0.01, 1, 5, 19.9];
const PROMPTS = { template: "Describe {{input}}", function: (input) => `Describe ${input}` };

export default async function largeRequest() {
  const model = ({ attempt }) => (attempt === 1 ? MALFORMED : VALID);
  const tasks = Object.entries(PROMPTS).map(([name, prompt]) =>
    defineTask(evalJob({ name, model, prompt, limits: { deadline: "2m" } })),
  );
  const client = await createClient({ home: scratchFolder(), tasks });
  const rows = [];
  for (const size of SIZES_MB) {
    const input = randomBytes(Math.round(size * 2 ** 20 * 0.75)).toString("base64");
    const running = (task) => async () => {
      const outcome = await client.run(task, { input });
      if (outcome.status !== "accepted_draft") throw new Error(outcome.message ?? outcome.reason);
    };
    const contestants = Object.fromEntries(tasks.map((task) => [task.name, running(task)]));
    const times = await interleaved(contestants, 3, size === SIZES_MB[0] ? 3 : 0);
    rows.push([size, ...tasks.map(({ name }) => fixed(spreadOf(times[name]).p50, 0))]);
  }
  await client.close();
  show("A run with one repair on the embedded server and an instant model, median", [
    ["input, MB", "template, ms", "prompt function, ms"],
    ...rows,
  ]);
}
