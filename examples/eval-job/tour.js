// `npm start`: a repair that succeeds, then each of the four stops, on a real Temporal server.
import { fileURLToPath } from "node:url";
import { createClient, defineTask, loadTasks, succeeded } from "mendloop";
import { scriptedModel } from "mendloop/testing";

const job = (split, samples) => JSON.stringify({ split, num_samples: samples });
const [valid, malformed, forbidden] = [job("dev", 500), job("dev", "500"), job("test", 500)];

// A script makes each scene happen. A real model is led into it by a draft or a limit instead.
const scenes = [
  { title: "A repair that succeeds", script: [malformed, valid], real: { draft: malformed } },
  {
    title: "A valid repair that comes too late",
    script: [
      { after: "400ms", text: malformed },
      { after: "700ms", text: valid },
    ],
    limits: { deadline: "1s" },
    real: { draft: malformed, limits: { deadline: "150ms" } },
  },
  {
    title: "No attempt left",
    script: [malformed, malformed],
    real: { draft: malformed, limits: { maxAttempts: 1 } },
  },
  { title: "A job to send, and no budget for one", script: [valid], dispatch: true, real: {} },
  { title: "A forbidden value", script: [forbidden], real: { draft: forbidden } },
];

const { MENDLOOP_MODEL: name, MENDLOOP_BASE_URL: baseUrl, MENDLOOP_PROVIDER } = process.env;
const provider = MENDLOOP_PROVIDER ?? (baseUrl ? "openai-compatible" : "openai");
console.log(
  name
    ? `Using the model ${name}.`
    : "No model is configured, so the replies are scripted. For a real one set MENDLOOP_MODEL,\n" +
        "and MENDLOOP_BASE_URL or MENDLOOP_PROVIDER (openai, anthropic).",
);

const scripts = new Map(scenes.map(({ title, script }) => [title, scriptedModel(script)]));
const [evalJob] = await loadTasks(fileURLToPath(new URL("task.yaml", import.meta.url)));
let playing;
const task = defineTask({
  ...evalJob.definition,
  model: name ? { provider, name, baseUrl } : (request) => scripts.get(playing)(request),
  limits: { ...evalJob.limits, ...(name && { deadline: "60s" }) },
});

const client = await createClient({ tasks: [task] });
for (const { title, script: _script, real, ...request } of scenes) {
  playing = title;
  const outcome = await client.run(task, {
    input: "500 samples of the dev split",
    ...request,
    ...(name && real),
  });
  console.log(`\n${title}`);
  for (const { attempt, errors, result, dropped } of outcome.steps) {
    const said = errors[0] ? `${errors[0].code}: ${errors[0].message}` : result;
    console.log(`  attempt ${attempt}: ${dropped ? "cut off by the deadline" : said}`);
  }
  console.log(
    succeeded(outcome)
      ? `  ${outcome.status}: ${JSON.stringify(outcome.value)}`
      : `  ${outcome.status} (${outcome.reason}): ${outcome.nextAction}`,
  );
  if (outcome.status === "failed") process.exitCode = 1;
}
await client.close();
console.log(
  '\nLook at these runs with "npx mendloop list", or in Temporal UI with "npx mendloop ui".',
);
