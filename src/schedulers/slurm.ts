// Slurm has no unique names, and sbatch can fail yet create the job. So a job is submitted held,
// the workflow records which one it chose, and only that one is ever released.
import { userInfo } from "node:os";
import type { SendResult } from "../contract/calls.ts";
import { outputOf, runCommand } from "../support/command.ts";
import type { SpecOf } from "./definition.ts";
import { bareEnvironment, jobDigest, jobName, jobVariables, OTHER_JOB, tooLarge } from "./job.ts";
import {
  type JobStatus,
  rejected,
  type Scheduler,
  type SendContext,
  unknown,
} from "./scheduler.ts";

interface SlurmJob {
  id: string;
  state: string;
  held: boolean;
  digest: string;
}

const NOT_REACHED = /Unable to contact slurm controller \(connect failure\)/;
/** The controller answered, and its answer was no. */
const REFUSED =
  /invalid|unrecognized option|unable to open|does not look like|not available|denied|violates|can not be satisfied|more processors|is empty/i;

export function slurmScheduler(spec: SpecOf<"slurm">): Scheduler {
  return {
    deduplicates: true,
    send: (job, context) =>
      context.ticket ? release(context.ticket, context) : submitHeld(spec, job, context),
    find: async (key) => statusOf(await jobsFor(key)),
    async cancel(key) {
      await cancelJobs(await jobsFor(key));
    },
  };
}

async function submitHeld(
  { script, options = [], cwd, env }: SpecOf<"slurm">,
  job: unknown,
  { key, signal }: SendContext,
): Promise<SendResult> {
  const variables = jobVariables(job, key);
  const oversized = tooLarge(variables);
  if (oversized) return rejected(oversized);

  let existing;
  try {
    [existing] = await jobsFor(key, signal);
  } catch (error) {
    return rejected((error as Error).message, true);
  }
  const digest = jobDigest(job);
  if (existing)
    return existing.digest === digest
      ? { kind: "held", ticket: existing.id }
      : unknown(OTHER_JOB, false);

  const flags = [
    "--parsable",
    "--hold",
    "--no-requeue",
    "--export=ALL",
    `--job-name=${jobName(key)}`,
    `--comment=${digest}`,
  ];
  // "ALL" is this small environment, not the worker's.
  const environment = {
    ...bareEnvironment("SLURM_CONF", "SLURM_CONF_SERVER", "LD_LIBRARY_PATH"),
    ...env,
    ...variables,
  };
  const sent = await runCommand("sbatch", [...options, ...flags, "--", script], {
    cwd,
    env: environment,
    signal,
  });
  if (!sent.started || (!sent.ok && REFUSED.test(sent.problem))) return rejected(sent.problem);
  if (!sent.ok)
    return NOT_REACHED.test(sent.problem) ? rejected(sent.problem, true) : unknown(sent.problem);
  // Of callers racing on one key, all choose the lowest id.
  const [lowest] = await jobsFor(key, signal);
  return lowest
    ? { kind: "held", ticket: lowest.id }
    : unknown("sbatch succeeded, but squeue does not list the job.");
}

async function release(id: string, { key, signal }: SendContext): Promise<SendResult> {
  const jobs = await jobsFor(key, signal);
  const chosen = jobs.find((job) => job.id === id);
  if (!chosen) return unknown(`Slurm no longer has a record of job ${id}.`, false);
  if (chosen.state === "CANCELLED") return unknown(`Job ${id} was cancelled.`, false);
  await cancelJobs(
    jobs.filter((job) => job.id !== id && job.held),
    signal,
  );
  if (chosen.held) await outputOf("scontrol", ["release", id], { signal });
  return { kind: "confirmed", receipt: { jobId: id, name: jobName(key) } };
}

/** Lowest id first. The tasks of an array share an id. */
async function jobsFor(key: string, signal?: AbortSignal): Promise<SlurmJob[]> {
  const filter = ["--all", "--states=all", `--user=${userInfo().uid}`, `--name=${jobName(key)}`];
  const listing = await outputOf("squeue", ["--noheader", "--format=%F|%T|%Q|%k", ...filter], {
    signal,
    env: withoutFilters("SQUEUE_"),
  });
  return listing
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [id = "", state = "", priority, digest = ""] = line.split("|");
      return { id, state, held: state === "PENDING" && priority === "0", digest };
    })
    .toSorted((a, b) => Number(a.id) - Number(b.id));
}

/** Variables such as SQUEUE_PARTITION would hide jobs from a command. */
function withoutFilters(prefix: string): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith(prefix)),
  );
}

async function cancelJobs(jobs: SlurmJob[], signal?: AbortSignal): Promise<void> {
  const unfinished = jobs.filter((job) => !["finished", "cancelled"].includes(stateOf(job)));
  const ids = new Set(unfinished.map(({ id }) => id));
  if (ids.size > 0)
    await outputOf("scancel", [...ids], { signal, env: withoutFilters("SCANCEL_") });
}

/** Slurm's own list of the states that end a job. Any other, even a new one, may still run. */
const ENDED =
  /^(BOOT_FAIL|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|REVOKED|TIMEOUT)$/;
const WAITING = /^(PENDING|CONFIGURING|REQUEUE.*|RESV_DEL_HOLD|SPECIAL_EXIT)$/;

function stateOf({ held, state }: SlurmJob): JobStatus["state"] {
  if (held) return "held";
  if (state === "CANCELLED") return "cancelled";
  if (ENDED.test(state)) return "finished";
  return WAITING.test(state) ? "pending" : "running";
}

/** An array has a line for each task, and is over only when they all are. */
function statusOf(all: SlurmJob[]): JobStatus {
  // A submission that landed late stays held, and says nothing of the job that was released.
  const released = all.filter((each) => !each.held && each.state !== "CANCELLED");
  const ids = new Set(released.map(({ id }) => id));
  const jobs = ids.size > 0 ? all.filter(({ id }) => ids.has(id)) : all;
  const [job] = (["running", "pending", "held", "finished", "cancelled"] as const).flatMap(
    (state) => jobs.filter((each) => stateOf(each) === state),
  );
  if (!job) {
    return {
      state: "no_record",
      detail: "Slurm lists no such job, but it forgets finished ones after MinJobAge.",
    };
  }
  const states = new Set(jobs.filter(({ id }) => id === job.id).map(({ state }) => state));
  if (job.held && states.size === 1)
    return { state: "held", detail: `job ${job.id} was never released, so it has not run` };
  const detail =
    states.size > 1
      ? `the tasks of job ${job.id} are ${[...states].join(", ")}`
      : `job ${job.id} is ${job.state}`;
  return { state: stateOf(job), detail, hasDuplicate: all.some(({ held }) => held) };
}
