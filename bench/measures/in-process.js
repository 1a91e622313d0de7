// What `mend` adds to a call beside its peers, and what it takes to import.
import { mend, succeeded } from "mendloop/local";
import * as aiSdk from "../peers/ai-sdk.js";
import * as langchain from "../peers/langchain.js";
import { instructor, pydanticAi } from "../peers/python.js";
import { zodOf } from "../peers/shared.js";
import { simulatedModel } from "../support/contestants.js";
import { launch, ROOT } from "../support/helpers.js";
import { fixed, show, spreadOf } from "../support/measure.js";
import { validAndRepaired } from "../support/valid-and-repaired.js";

const ROUNDS = Number(process.env.ROUNDS ?? 300);
const FLOOR = "floor: fetch and JSON.parse";

export default async function inProcess() {
  await callTimes();
  await importTimes();
}

/** Every call of `mend` gets a new definition. Only the schema in it differs between these. */
function mendVariants(settings) {
  const { baseUrl, schema, deadlineMs } = settings;
  const zod = zodOf(settings);
  const calling = (schemaForCall) => async (prompt) => {
    const outcome = await mend({
      model: { provider: "openai-compatible", name: "mock", baseUrl },
      schema: schemaForCall(),
      prompt,
      limits: { deadline: deadlineMs },
    });
    return succeeded(outcome) ? outcome : { error: outcome.reason };
  };
  return {
    "mend, the same zod schema": calling(() => zod),
    "mend, an equal JSON Schema": calling(() => structuredClone(schema)),
    "mend, an equal zod schema": calling(() => zod.extend({})),
  };
}

const plainFetch = (baseUrl) => async (content, calls) => {
  const body = JSON.stringify({ model: "mock", messages: [{ role: "user", content }] });
  let answer;
  for (let call = 0; call < calls; call += 1)
    answer = await (await fetch(`${baseUrl}/chat/completions`, { method: "POST", body })).json();
  return { value: JSON.parse(answer.choices[0].message.content) };
};

async function callTimes() {
  const { settings, ticket } = await simulatedModel();
  const contestants = {
    ...mendVariants(settings),
    "AI SDK": aiSdk.prepare(settings),
    "AI SDK, an equal zod schema": aiSdk.prepare({ ...settings, newSchemas: true }),
    LangChain: langchain.prepare(settings),
    "pydantic-ai": pydanticAi.prepare(settings),
    instructor: instructor.prepare(settings),
    [FLOOR]: plainFetch(settings.baseUrl),
  };
  const columns = await validAndRepaired(contestants, ticket, ROUNDS, ROUNDS / 3);
  const cells = (name) =>
    columns.flatMap((median) => [fixed(median(name), 2), fixed(median(name) - median(FLOOR), 2)]);
  show("One call in this process against an instant model, median", [
    ["", "valid, ms", "added", "one repair, ms", "added"],
    ...Object.keys(contestants).map((name) => [name, ...cells(name)]),
  ]);
}

async function importTimes() {
  const rows = [];
  for (const name of ["mendloop/local", "zod", "ai"]) {
    const program = `
      const [began, cpu] = [performance.now(), process.cpuUsage()];
      await import("${name}");
      const { user, system } = process.cpuUsage(cpu);
      console.log(JSON.stringify([performance.now() - began, (user + system) / 1000]));`;
    const samples = [];
    for (let round = 0; round < 7; round += 1) {
      const args = ["--input-type=module", "--eval", program];
      samples.push(JSON.parse((await launch(process.execPath, args, { cwd: ROOT }).done).stdout));
    }
    rows.push([name, ...[0, 1].map((at) => fixed(spreadOf(samples.map((each) => each[at])).p50))]);
  }
  show("Importing in a new process, median", [["", "ms", "CPU, ms"], ...rows]);
}
