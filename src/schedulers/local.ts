// Runs a job as a detached process. The process itself makes the claim, so no crash of the worker
// can leave a claim without a job, or start two.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { SendResult } from "../contract/calls.ts";
import { runCommand } from "../support/command.ts";
import { homeDirectory } from "../support/paths.ts";
import type { SpecOf } from "./definition.ts";
import { bareEnvironment, jobDigest, jobName, jobVariables, OTHER_JOB, tooLarge } from "./job.ts";
import { type JobStatus, rejected, type Scheduler, unknown } from "./scheduler.ts";

/** Fixed text. Its arguments are the job's folder, its digest and the command. A link is atomic. */
const RUNNER = `
dir=$1 digest=$2; shift 2
command -v "$1" >/dev/null || exit
echo "$$ $digest" >"$dir/claim.$$"
ln "$dir/claim.$$" "$dir/claim" 2>/dev/null; won=$?
rm "$dir/claim.$$"
[ $won = 0 ] || exit
exec >"$dir/output.log" 2>&1
"$@"
echo $? >"$dir/exit"
`;

export function localScheduler({ command, cwd, env, directory }: SpecOf<"local">): Scheduler {
  const folderOf = (key: string) =>
    resolve(directory ?? join(homeDirectory(), "jobs"), jobName(key));
  return {
    deduplicates: true,
    async send(job, { key }): Promise<SendResult> {
      const variables = jobVariables(job, key);
      const oversized = tooLarge(variables);
      if (oversized) return rejected(oversized);
      const folder = folderOf(key);
      const digest = jobDigest(job);
      await mkdir(folder, { recursive: true, mode: 0o700 });
      const runner = spawn("/bin/sh", ["-c", RUNNER, "mendloop-job", folder, digest, ...command], {
        cwd,
        env: { ...bareEnvironment(), ...env, ...variables },
        detached: true,
        stdio: ["ignore", "pipe", "ignore"],
      });
      runner.unref();
      // The runner lets go of its stdout once the claim is decided.
      const failure = await Promise.all([
        once(runner, "spawn"),
        once(runner.stdout.resume(), "close"),
      ]).then(
        () => undefined,
        (error: Error) => error.message,
      );
      const claim = await claimIn(folder);
      if (!claim)
        return rejected(
          `${command[0]} could not be started${cwd ? ` in ${cwd}` : ""}: ${failure ?? "no such program"}`,
        );
      if (claim.digest !== digest) return unknown(OTHER_JOB, false);
      return { kind: "confirmed", receipt: { pid: claim.pid, directory: folder } };
    },
    find: (key) => statusOf(folderOf(key)),
    async cancel(key) {
      const folder = folderOf(key);
      if ((await statusOf(folder)).state !== "running") return;
      await writeFile(join(folder, "cancelled"), "");
      process.kill(-(await claimIn(folder))!.pid, "SIGTERM");
    },
  };
}

const contentsOf = (folder: string, name: string) =>
  readFile(join(folder, name), "utf8").catch(() => undefined);

async function claimIn(folder: string): Promise<{ pid: number; digest: string } | undefined> {
  const [pid, digest] = (await contentsOf(folder, "claim"))?.trim().split(" ") ?? [];
  return digest ? { pid: Number(pid), digest } : undefined;
}

async function statusOf(folder: string): Promise<JobStatus> {
  const claim = await claimIn(folder);
  if (!claim) {
    return {
      state: "no_record",
      detail: `There is no claim in ${folder}. A worker on another machine would keep its own.`,
    };
  }
  // A pid can be reused, so the process must also be this job's runner.
  const listed = await runCommand("ps", ["-ww", "-o", "args=", "-p", String(claim.pid)]);
  if (!listed.started) throw new Error(listed.problem);
  if (listed.stdout.includes(claim.digest)) return { state: "running", detail: `pid ${claim.pid}` };
  const exit = await contentsOf(folder, "exit");
  if (exit !== undefined) return { state: "finished", detail: `exit code ${exit.trim()}` };
  const cancelled = (await contentsOf(folder, "cancelled")) !== undefined;
  return cancelled
    ? { state: "cancelled", detail: `pid ${claim.pid} was stopped` }
    : { state: "finished", detail: "it was killed" };
}
