import { chmodSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { expect, inject, onTestFinished, test } from "vitest";
import { temporalBinary } from "../../../src/runtime/embedded/binary.ts";
import { isListening } from "../../../src/runtime/embedded/process.ts";
import { outputOf } from "../../../src/support/command.ts";
import { optionsForServer } from "../../../src/worker.ts";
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

test("short commands leave no finished tasks for every later server to go through", async () => {
  const { run, cwd } = await project(() => ({ after: 1000, reply: VALID }));
  const tables = ["transfer_tasks", "visibility_tasks"].map((table) => `SELECT data FROM ${table}`);
  const program = `import sqlite3; print(*sqlite3.connect("home/temporal.db").execute("${tables.join(" UNION ")}"))`;
  for (const id of ["earliest", "second", "third", "fourth"])
    await run(`run task.json --input x --id ${id}`);
  expect(await outputOf("python3", ["-c", program], { cwd })).not.toContain("earliest");
});

test("it serves its UI on loopback, keeps its files private and its histories for a year", async () => {
  const { worker, path, state } = await project([]);
  const running = await worker("task.json");
  const [, ui] = /Temporal UI: (http:\/\/127\.0\.0\.1:\S+)/.exec(running.output.stdout);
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

test("a server that is slow to start is waited for, and no second one is started", async () => {
  const { run, write, path, read } = await project([VALID, VALID]);
  const slowly = `#!/bin/sh\necho start >>${path("starts")}\nsleep 7\nexec ${await temporalBinary()} "$@"\n`;
  write("slow", slowly);
  chmodSync(path("slow"), 0o755);
  const env = { MENDLOOP_TEMPORAL_BIN: path("slow") };
  const results = await Promise.all(
    [1, 2].map(() => run("run task.json --input x --json", { env })),
  );
  expect(results.map(({ json }) => json.status)).toEqual(["accepted_draft", "accepted_draft"]);
  expect(read("starts")).toBe("start\n");
});

test("a recorded pid that is now another program's is neither waited for nor killed", async () => {
  const { run, write, state } = await project([VALID]);
  const other = launch("sleep", ["600"]);
  onTestFinished(() => other.kill());
  await run("list");
  write("home/server.json", { ...state(), pid: other.child.pid, stopped: false });
  expect((await run("run task.json --input x")).code).toBe(0);
  expect(other.child.signalCode).toBe(null);
});

test.each([true, false])(
  "a server that is named by its address while it is down is still the home's (stopped: %s)",
  async (stopped) => {
    const { run, write, path, state } = await project([VALID]);
    await run("list");
    write("home/server.json", { ...state(), stopped });
    const address = `127.0.0.1:${state().port}`;
    expect(optionsForServer(address, { home: path("home") }).dataConverter).toBeDefined();
    const named = await run("run task.json --input x --id a --json", {
      env: { TEMPORAL_ADDRESS: address },
    });
    expect(named.json).toMatchObject({ status: "accepted_draft" });
    // A history with no seal would be refused here.
    expect((await run("run task.json --input x --id a --json")).json).toEqual(named.json);
  },
);

test("another server that has taken the home's port is the one that its address names", async () => {
  const { run, write, state } = await project([VALID]);
  await run("list");
  const { address } = inject("temporal");
  write("home/server.json", { ...state(), port: Number(address.split(":")[1]) });
  const env = { TEMPORAL_ADDRESS: address };
  const { operation } = (await run("run task.json --input x --json", { env })).json;
  expect((await run(["show", operation], { env })).code).toBe(0);
  expect((await run("list --json")).json).toEqual([]);
});

test("a home that another machine is using is refused until that machine falls silent", async () => {
  const { run, write, path, state } = await project([]);
  await run("list");
  write("home/server.json", { ...state(), host: "login2", stopped: false });
  expect(await run("list")).toMatchObject({ code: 2, stderr: expect.stringContaining("login2") });
  utimesSync(path("home/server.json"), 0, 0);
  expect((await run("list")).code).toBe(0);
});

test("an id may have 900 bytes", async () => {
  const { run } = await project([VALID]);
  expect((await run(`run task.json --input x --id ${"a".repeat(900)}`)).code).toBe(0);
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
    readFileSync(`${ROOT}docs/outcomes.md`, "utf8"),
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
