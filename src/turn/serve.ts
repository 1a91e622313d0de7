import type { Call, Timed } from "../contract/calls.ts";
import { fault, type Fault, NOT_STARTED } from "../contract/faults.ts";
import type { Outline } from "../contract/pinned.ts";
import { MAX_MESSAGE_CHARS } from "../contract/sizes.ts";
import { messageOf } from "../support/errors.ts";
import { clip } from "../support/text.ts";
import type { AnyTask } from "../task/task.ts";
import { redact } from "./redact.ts";
import { type Registry, taskFor } from "./registry.ts";

/** Where a call runs: in a Temporal activity, or under the fake clock. */
export interface Host {
  now(): number;
  /** Aborts, with a `Fault` as its reason, when the call expires or is no longer wanted. */
  signal: AbortSignal;
  /** Finds the outline that the run began with, where a task can be edited under a run. */
  recordedOutline?(digest: string): Promise<Outline>;
}

export type Work<C extends Call, Result> = (
  task: AnyTask,
  call: C,
  host: Host,
) => Promise<Result | Fault>;

/** Does one call's work: never past its expiry, never throwing, and with no key in what it says. */
export async function serve<C extends Call, Result extends object>(
  tasks: Registry,
  work: Work<C, Result>,
  call: C,
  host: Host,
): Promise<Timed<Result | Fault>> {
  const task = taskFor(tasks, call);
  if ("kind" in task) return task;
  const began = host.now();
  const result =
    began < call.expiresAt ? await unlessAborted(work(task, call, host), host) : NOT_STARTED;
  const said =
    "message" in result
      ? { message: clip(redact(String(result.message), task), MAX_MESSAGE_CHARS) }
      : {};
  return { ...result, ...said, workedMs: host.now() - began };
}

/** Stops waiting on abort, as a user's function may ignore its signal. */
async function unlessAborted<Result>(
  work: Promise<Result>,
  { signal }: Host,
): Promise<Result | Fault> {
  const aborted = new Promise<Fault>((resolve) => {
    if (signal.aborted) resolve(signal.reason as Fault);
    else signal.addEventListener("abort", () => resolve(signal.reason as Fault), { once: true });
  });
  return Promise.race([aborted, work.catch(thrownByTask)]);
}

export function thrownByTask(error: unknown): Fault {
  return fault("task_threw", `The task's code threw: ${messageOf(error)}`);
}
