import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { client, model, parseLines, unique, workspace } from "../helpers/fixtures.ts";
import { HOSTILE, sendDirectly, sendingTask } from "../helpers/jobs.ts";

const RECORD = 'require("fs").appendFileSync("runs", JSON.stringify(process.env) + "\\n")';

function local(command = [process.execPath, "-e", RECORD]) {
  const folder = workspace({ runs: "" });
  const task = sendingTask({
    type: "local",
    command,
    cwd: folder.cwd,
    directory: folder.path("jobs"),
    env: { MODE: "test" },
  });
  return { folder, task, runs: () => parseLines(folder.read("runs")) };
}

test("the job gets its values as data, and none of the worker's secrets", async () => {
  vi.stubEnv("WORKER_SECRET", "hunter2");
  const { folder, task, runs } = local();
  const outcome = await (await client({ tasks: [task] })).run(task, { dispatch: true });
  await expect.poll(runs).toHaveLength(1);
  expect(JSON.parse(runs()[0].MENDLOOP_JOB)).toEqual(HOSTILE);
  expect(runs()[0]).toMatchObject({ MENDLOOP_KEY: outcome.dispatches[0].key, MODE: "test" });
  expect(runs()[0]).not.toHaveProperty("WORKER_SECRET");
  expect(existsSync(folder.path("pwned"))).toBe(false);
});

test("twenty senders of one key run one job", async () => {
  const { task, runs } = local();
  const results = await Promise.all(Array.from({ length: 20 }, () => sendDirectly(task, 1, "key")));
  expect(new Set(results.map(({ kind, receipt }) => `${kind} ${receipt.pid}`)).size).toBe(1);
  await expect
    .poll(() => task.scheduler.find("key"))
    .toEqual({ state: "finished", detail: "exit code 0" });
  expect(runs()).toHaveLength(1);
  expect((await sendDirectly(task, 2, "key")).kind).toBe("unknown");
});

test("a program that does not exist is rejected", async () => {
  expect(await sendDirectly(local(["no-such-program"]).task, 1, "key")).toMatchObject({
    kind: "rejected",
  });
});

test("a job outlives its command, and reconcile withdraws it without changing the outcome", async () => {
  const server = await model([
    { toolCalls: [{ name: "dispatch_job", arguments: VALID }] },
    "no",
    "no",
  ]);
  const scheduler = { type: "local", command: ["sleep", "60"], offerTool: true };
  const { run } = workspace({
    "task.json": evalJob({ model: server.model, scheduler, limits: { maxDispatches: 1 } }),
  });
  const id = unique("local");
  const { json: outcome } = await run(`run task.json --input x --id ${id} --json`);
  expect((await run(`reconcile ${id} --cancel --json`)).json.jobs).toMatchObject([
    { found: "running", withdrawn: true },
  ]);
  expect((await run(`reconcile ${id}`)).stdout).toContain("(recorded confirmed): cancelled");
  expect((await run(`show ${id} --json`)).json).toEqual(outcome);
});
