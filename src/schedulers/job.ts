// How a job's values reach its process: as JSON in a variable, and in no other way.
import { hash } from "node:crypto";
import { canonical } from "../support/json.ts";

/** Linux starts no program with a variable over 128 KB. */
const MAX_JOB_BYTES = 120_000;

/** A name that Slurm, Kubernetes and a file system all take. */
export const jobName = (key: string) => `mendloop-${hash("sha256", key).slice(0, 32)}`;

/** Tells a repeat of a job from another job under the same key. */
export const jobDigest = (job: unknown) => hash("sha256", canonical(job)).slice(0, 32);

export function jobVariables(job: unknown, key: string): Record<string, string> {
  // Kubernetes expands $(NAME) in a variable's value. As an escape it is the same JSON, and inert.
  return { MENDLOOP_JOB: JSON.stringify(job).replaceAll("$", "\\u0024"), MENDLOOP_KEY: key };
}

export function tooLarge(variables: Record<string, string>): string | undefined {
  if (Buffer.byteLength(variables.MENDLOOP_JOB!) <= MAX_JOB_BYTES) return undefined;
  return `The job is over the ${MAX_JOB_BYTES} bytes that a variable can carry.`;
}

/** The few of the worker's variables that a program needs in order to start at all. */
export function bareEnvironment(...more: string[]): Record<string, string> {
  const names = ["PATH", "HOME", "USER", "LANG", ...more].filter((name) => process.env[name]);
  return Object.fromEntries(names.map((name) => [name, process.env[name]!]));
}

export const OTHER_JOB = "A different job was already sent under this key.";
