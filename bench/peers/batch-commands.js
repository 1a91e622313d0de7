// Whole commands that run a file of rows and keep their results on disk. Each gives how many were valid.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CLI, evalJob, launch } from "../support/helpers.js";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const { schema } = evalJob();

async function outputOf(file, args, options) {
  const { code, stdout, stderr } = await launch(file, args, options).done;
  if (code !== 0) throw new Error(`${file} exited with ${code}: ${stdout}${stderr}`);
  return stdout;
}

async function mendloop({ cwd, items, server, concurrency }) {
  const task = { name: "job", model: server.model, prompt: "{{input.text}}", schema };
  writeFileSync(join(cwd, "task.json"), JSON.stringify(task));
  const flags = ["--out=results.jsonl", `--concurrency=${concurrency}`, "--json"];
  const said = await outputOf(process.execPath, [CLI, "batch", "task.json", items, ...flags], {
    cwd,
    env: { MENDLOOP_HOME: "home" },
  });
  return JSON.parse(said).byStatus.accepted_draft;
}

async function inspectAi({ cwd, items, server, concurrency }) {
  const args = [here("inspect_batch.py"), items, server.baseUrl, String(concurrency), "logs"];
  return Number(
    await outputOf(here(".venv/bin/python"), args, { cwd, env: { XDG_DATA_HOME: cwd } }),
  );
}

async function promptfoo({ cwd, items, server, concurrency }) {
  const response_format = { type: "json_schema", json_schema: { name: "job", schema } };
  const config = {
    prompts: ["{{text}}"],
    providers: [
      {
        id: "openai:chat:mock",
        config: { apiBaseUrl: server.baseUrl, apiKey: "none", response_format },
      },
    ],
    defaultTest: { assert: [{ type: "is-json", value: schema }] },
    tests: `file://${items}`,
  };
  writeFileSync(join(cwd, "config.json"), JSON.stringify(config));
  const command = `eval -c config.json -j ${concurrency} --no-cache --no-table --no-progress-bar`;
  const env = {
    PROMPTFOO_CONFIG_DIR: cwd,
    PROMPTFOO_DISABLE_UPDATE: "1",
    PROMPTFOO_DISABLE_TELEMETRY: "1",
    // It reports even that its telemetry is off. The simulated model drops what comes to it as a proxy.
    HTTPS_PROXY: server.origin,
    NO_PROXY: "127.0.0.1",
    NO_COLOR: "1",
  };
  const program = here(".promptfoo/node_modules/promptfoo/dist/src/entrypoint.js");
  const said = await outputOf(here(".promptfoo/node/bin/node"), [program, ...command.split(" ")], {
    cwd,
    env,
  });
  return Number(/([\d,]+) passed/.exec(said)?.[1].replaceAll(",", ""));
}

export const BATCH_COMMANDS = { mendloop, "Inspect AI": inspectAi, promptfoo };
