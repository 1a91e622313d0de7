// Needs root, and Debian's slurmctld, slurmd, slurm-client and munge.
import { execFileSync } from "node:child_process";
import { lookup } from "node:dns/promises";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test, vi } from "vitest";
import { reconcile } from "../../src/index.ts";
import { jobName } from "../../src/schedulers/job.ts";
import { outputOf } from "../../src/support/command.ts";
import { ROOT } from "../helpers/cli.ts";
import { client, unique, workspace } from "../helpers/fixtures.ts";
import { HOSTILE, sendDirectly, sendingTask } from "../helpers/jobs.ts";

const cluster = mkdtempSync(join(tmpdir(), "mendloop-slurm-"));
const which = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();

beforeAll(async () => {
  // Slurm listens on whatever the host's name resolves to.
  if (!(await lookup(hostname(), 4)).address.startsWith("127."))
    throw new Error("The host name must resolve to loopback.");
  execFileSync(`${ROOT}test/services/slurm-up.sh`, [cluster], {
    stdio: "ignore",
    env: { ...process.env, MSGTIMEOUT: "2" },
  });
  vi.stubEnv("SLURM_CONF", join(cluster, "slurm.conf"));
  vi.stubEnv("WORKER_SECRET", "hunter2");
  return () => {
    execFileSync(`${ROOT}test/services/slurm-down.sh`, [cluster]);
    rmSync(cluster, { recursive: true });
  };
});

function slurm({ body = "", options, limits } = {}) {
  const folder = workspace({
    runs: "",
    "job.sh": `#!/bin/sh\nenv >environment\nprintf '%s\\n' "$MENDLOOP_JOB" >>runs\n${body}\n`,
  });
  const task = sendingTask(
    { type: "slurm", script: folder.path("job.sh"), cwd: folder.cwd, options },
    limits,
  );
  return { folder, task, runs: () => folder.read("runs").split("\n").filter(Boolean) };
}

const states = async (key) =>
  (await outputOf("squeue", ["-h", "-t", "all", "-o", "%T", "-n", jobName(key)]))
    .split("\n")
    .filter(Boolean);
const ran = async (key) => (await states(key)).filter((state) => state !== "CANCELLED");

/** Pauses the controller as the first sbatch begins, so that it times out and still makes the job. */
function loseFirstReply(folder) {
  const controller = readFileSync(join(cluster, "slurmctld.pid"), "utf8").trim();
  const real = which("sbatch");
  const script = `#!/bin/sh\nmkdir ${folder.path("lost")} 2>/dev/null || exec ${real} "$@"\nkill -STOP ${controller}\n${real} "$@"\ncode=$?\nkill -CONT ${controller}\nexit $code\n`;
  folder.write("bin/sbatch", script);
  chmodSync(folder.path("bin/sbatch"), 0o755);
  const { PATH } = process.env;
  vi.stubEnv("PATH", `${folder.path("bin")}:${PATH}`);
  return () => vi.stubEnv("PATH", PATH);
}

test("a job runs once, with its values as data and none of the worker's secrets", async () => {
  const { folder, task, runs } = slurm();
  const outcome = await (await client({ tasks: [task] })).run(task, { dispatch: true });
  expect(outcome.steps.map(({ result }) => result)).toEqual(["valid", "held", "confirmed"]);
  await expect.poll(() => states(outcome.dispatches[0].key)).toEqual(["COMPLETED"]);
  expect(runs().map((line) => JSON.parse(line))).toEqual([HOSTILE]);
  expect(folder.read("environment")).not.toContain("hunter2");
  expect(existsSync(folder.path("pwned"))).toBe(false);
});

test("eight senders of one key run one job", async () => {
  const { task, runs } = slurm();
  const key = unique("race");
  const results = await Promise.all(Array.from({ length: 8 }, () => sendDirectly(task, 1, key)));
  expect(new Set(results.map(({ receipt }) => receipt.jobId)).size).toBe(1);
  await expect.poll(() => ran(key)).toEqual(["COMPLETED"]);
  expect(runs()).toHaveLength(1);
  expect((await sendDirectly(task, 2, key)).kind).toBe("unknown");
});

test("an sbatch that times out and still makes the job runs one job", async () => {
  const { folder, task, runs } = slurm();
  const restore = loseFirstReply(folder);
  const outcome = await (
    await client({ tasks: [task] })
  )
    .run(task, { dispatch: true })
    .finally(restore);
  expect(outcome.steps[1]).toMatchObject({
    result: "unknown",
    errors: [{ message: expect.stringContaining("timed out") }],
  });
  expect(outcome.status).toBe("dispatched");
  await expect.poll(() => ran(outcome.dispatches[0].key)).toEqual(["COMPLETED"]);
  expect(runs()).toHaveLength(1);
});

test("with no retry left the job stays held, and reconcile finds and withdraws it", async () => {
  const { folder, task, runs } = slurm({ limits: { maxTransportRetries: 0 } });
  const restore = loseFirstReply(folder);
  const outcome = await (
    await client({ tasks: [task] })
  )
    .run(task, { dispatch: true })
    .finally(restore);
  expect(outcome).toMatchObject({ reason: "scheduler", dispatches: [{ state: "unknown" }] });
  await expect.poll(() => reconcile(task, outcome)).toMatchObject([{ found: "held" }]);
  await sleep(1000);
  expect(await reconcile(task, outcome, { cancel: true })).toMatchObject([{ withdrawn: true }]);
  expect(await reconcile(task, outcome)).toMatchObject([{ found: "cancelled" }]);
  expect(runs()).toEqual([]);
});

test("reconcile removes a duplicate that came late, even once the job has ended", async () => {
  const { task, runs } = slurm();
  const key = unique("late");
  await sendDirectly(task, 1, key);
  await expect.poll(() => states(key)).toEqual(["COMPLETED"]);
  await outputOf("sbatch", ["--hold", `--job-name=${jobName(key)}`, "--wrap=true"]);

  const stopped = { status: "repair_exhausted", dispatches: [{ key, state: "unknown" }] };
  expect(await reconcile(task, stopped, { cancel: true })).toMatchObject([
    { found: "finished", withdrawn: false },
  ]);
  expect((await states(key)).toSorted()).toEqual(["CANCELLED", "COMPLETED"]);
  expect(runs()).toHaveLength(1);
});

test.each([1, 3])(
  "an array is running until its last task ends, here task %i, and reconcile withdraws it",
  async (slow) => {
    const { task } = slurm({
      options: ["--array=1-3"],
      body: `[ $SLURM_ARRAY_TASK_ID != ${slow} ] || sleep 600`,
    });
    const key = unique("array");
    await sendDirectly(task, 1, key);
    const sorted = async () => (await states(key)).toSorted();
    await expect.poll(sorted).toEqual(["COMPLETED", "COMPLETED", "RUNNING"]);

    const stopped = { status: "repair_exhausted", dispatches: [{ key, state: "confirmed" }] };
    expect(await reconcile(task, stopped, { cancel: true })).toMatchObject([
      { found: "running", withdrawn: true },
    ]);
    await expect.poll(sorted).toEqual(["CANCELLED", "COMPLETED", "COMPLETED"]);
  },
);

test("a bad partition is rejected, and an absent job is not said never to have run", async () => {
  const { task } = slurm({ options: ["--partition=nowhere"] });
  expect(await sendDirectly(task, 1, "refused")).toMatchObject({ kind: "rejected", retry: false });
  expect((await task.scheduler.find("refused")).state).toBe("no_record");
});
