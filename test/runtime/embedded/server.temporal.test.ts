import { readdirSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { temporalBinary } from "../../../src/runtime/embedded/binary.ts";
import { isListening } from "../../../src/runtime/embedded/process.ts";
import { launch, ROOT } from "../../helpers/cli.ts";
import { evalJob, VALID } from "../../helpers/eval-job.ts";
import { model, workspace } from "../../helpers/fixtures.ts";

async function project(script) {
  const server = await model(script);
  const folder = workspace({ "task.json": evalJob({ model: server.model }) }, { embedded: true });
  return {
    ...folder,
    requests: server.requests,
    state: () => JSON.parse(folder.read("home/server.json")),
  };
}

test("commands share one server, the last stops it, and the next finds their runs", async () => {
  const { run, state, requests } = await project([
    VALID,
    { after: 1500, reply: VALID },
    { after: 3000, reply: VALID },
  ]);
  const results = await Promise.all(
    ["a", "b", "c"].map((id) => run(`run task.json --input x --json --id ${id}`)),
  );
  expect(results.map(({ json }) => [json.status, json.usage.modelCalls])).toEqual(
    Array(3).fill(["accepted_draft", 1]),
  );
  expect(await isListening(state().port)).toBe(false);
  expect(
    (await run("list --status accepted_draft --json")).json.map(({ id }) => id).toSorted(),
  ).toEqual(["a", "b", "c"]);
  expect((await run("run task.json --input x --json --id b")).json).toEqual(results[1].json);
  expect(requests).toHaveLength(3);
});

test("it serves its UI on loopback, keeps its files private and its histories for a year", async () => {
  const { worker, path, state } = await project([]);
  const running = await worker("task.json");
  const [, ui] = /Temporal UI: (http:\/\/127\.0\.0\.1:\d+)/.exec(running.output.stdout);
  await expect
    .poll(() =>
      fetch(ui).then(
        ({ status }) => status,
        () => 0,
      ),
    )
    .toBe(200);
  const modes = readdirSync(path("home"))
    .filter((name) => name.startsWith("temporal.db"))
    .map((name) => statSync(path(`home/${name}`)).mode & 0o777);
  expect(modes).toEqual([0o600, 0o600, 0o600]);
  const describe = [
    "operator",
    "namespace",
    "describe",
    "-n",
    "default",
    "-o",
    "json",
    "--address",
    `127.0.0.1:${state().port}`,
  ];
  expect(
    JSON.parse((await launch(await temporalBinary(), describe).done).stdout).config
      .workflowExecutionRetentionTtl,
  ).toBe("31536000s");
  await running.kill("SIGTERM");
  expect(await isListening(state().port)).toBe(false);
});

test("a wrong setting for the binary says how to install one", async () => {
  const { run } = await project([]);
  const { code, stderr } = await run("run task.json --input x", {
    env: { MENDLOOP_TEMPORAL_BIN: "/absent/temporal" },
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining("Install the Temporal CLI")]);
});

test("npm start shows a repair and the four stops, and says that they are scripted", async () => {
  const { env } = await project([]);
  const { code, stdout } = await launch("npm", ["start"], {
    cwd: ROOT,
    env: { ...env, MENDLOOP_MODEL: undefined },
  }).done;
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(
      /scripted.*accepted_draft.*\(deadline\).*\(attempts\).*\(external_work\).*\(policy\)/s,
    ),
  ]);
  const [, quoted] = /Part of its output:\s*```text\n(.*?)```/s.exec(
    readFileSync(`${ROOT}README.md`, "utf8"),
  );
  expect(stdout).toContain(quoted);
});

test("npm start uses a model that is configured", async () => {
  const server = await model(() => ({ after: 400, reply: VALID }));
  const { env } = await project([]);
  const { stdout } = await launch("npm", ["start"], {
    cwd: ROOT,
    env: { ...env, MENDLOOP_MODEL: "mine", MENDLOOP_BASE_URL: server.baseUrl },
  }).done;
  expect(stdout).toMatch(
    /Using the model mine.*accepted_draft.*\(deadline\).*\(attempts\).*\(external_work\).*\(policy\)/s,
  );
  expect(server.requests[0].body.model).toBe("mine");
});
