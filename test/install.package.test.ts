// The package as users get it, in an empty folder. Needs the npm registry, and Python's temporalio.
import { cpSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { launch, ROOT } from "./helpers/cli.ts";
import { evalJob, MALFORMED, VALID } from "./helpers/eval-job.ts";
import { model, unique, workspace } from "./helpers/fixtures.ts";

async function must(command, options) {
  const [file, ...args] = command.split(" ");
  const { code, stdout, stderr } = await launch(file, args, options).done;
  if (code !== 0) throw new Error(`${command} exited ${code}:\n${stdout}${stderr}`);
  return stdout + stderr;
}

async function tarball() {
  const { cwd, path } = workspace();
  await must(`npm pack --ignore-scripts --pack-destination ${cwd}`, { cwd: ROOT });
  return path(readdirSync(cwd)[0]);
}

test("publint and the types check pass", async () => {
  const packed = await tarball();
  expect(await must(`npx publint run ${packed} --strict`, { cwd: ROOT })).toContain("All good");
  expect(await must(`npx attw ${packed} --profile esm-only`, { cwd: ROOT })).toContain(
    "mendloop/workflow",
  );
});

test.each([
  ["the tarball", tarball],
  ["a git URL", () => `git+file://${ROOT}`],
])(
  "installed from %s, the CLI runs a task and a TypeScript worker runs the child workflow",
  async (_from, source) => {
    const server = await model([MALFORMED, VALID, MALFORMED, VALID, VALID]);
    const { cwd, env, start } = workspace({
      "package.json": { type: "module", private: true },
      "task.json": evalJob({ model: server.model }),
    });
    const here = { cwd, env: { ...env, MODEL_URL: server.baseUrl } };
    expect(
      await must(`npm install ${await source()} zod typescript @types/node@20`, here),
    ).not.toContain("EBADENGINE");
    expect(await must("npx mendloop run task.json --input x", here)).toContain(
      "accepted_draft after 2 attempts",
    );

    const local = `import("mendloop/local").then(({mend})=>mend({model:()=>"1",schema:{type:"integer"},prompt:"?"})).then(console.log)`;
    expect(await must(`node -e ${local}`, here)).toContain("accepted_draft");

    cpSync(`${ROOT}examples/own-workflow`, cwd, { recursive: true });
    await must("npx tsc main.ts --strict --skipLibCheck --module nodenext --types node", here);
    expect(await must("node main.js", here)).toContain("500 samples");

    const embedded = { ...here, env: { ...here.env, TEMPORAL_ADDRESS: undefined } };
    const [, address] = await start("ui", embedded).said(/Server: (\S+)\n/);
    embedded.env.TEMPORAL_ADDRESS = address;
    expect(await must("node main.js", embedded)).toContain("500 samples");
    const [{ id }] = JSON.parse(await must("npx mendloop list --json", embedded));
    expect(await must(`npx mendloop show ${id}`, embedded)).toContain("accepted_draft");
  },
);

test.each([false, true])(
  "the Python example gets an outcome, a failed one too, and the same again for the same id (embedded: %s)",
  async (embedded) => {
    const server = await model([MALFORMED, VALID, { http: 401 }]);
    const { env, worker } = workspace(
      { "task.json": evalJob({ model: server.model }) },
      { embedded },
    );
    const queue = unique("python");
    const running = await worker(`task.json --task-queue ${queue}`);
    for (const [, name, value] of running.output.stdout.matchAll(/([A-Z_]+)=(\S+)/g))
      env[name] = value;
    const run = async (id) =>
      JSON.parse(
        await must(
          `${process.env.PYTHON ?? "python3"} ${ROOT}examples/python/run.py ${queue}-${id} goal`,
          { env: { ...env, TASK_QUEUE: queue } },
        ),
      );
    const first = await run("a");
    expect(first).toMatchObject({ status: "accepted_draft", value: JSON.parse(VALID) });
    expect(await run("a")).toEqual(first);
    expect(await run("b")).toMatchObject({ status: "failed", reason: "model_rejected" });
  },
);
