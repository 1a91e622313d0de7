import { randomBytes } from "node:crypto";
import { shellWord } from "../support/text.ts";

/** A queue for one client alone, named after the definitions of its tasks. */
export function privateQueue(fingerprint: string): string {
  return `mendloop-${fingerprint}-${randomBytes(4).toString("hex")}`;
}

/** The fingerprint in a private queue's name, or `undefined` for any other queue. */
export function fingerprintIn(taskQueue: string): string | undefined {
  return /^mendloop-([\da-f]{16})-[\da-f]{8}$/.exec(taskQueue)?.[1];
}

/** Says that a workflow has no worker, and how to give it one. */
export function unserved(workflowId: string, taskQueue: string): string {
  const fix = fingerprintIn(taskQueue)
    ? "The command that began it has gone: repeat that command, with the same id."
    : `Start one with "mendloop worker TASK --task-queue ${shellWord(taskQueue)}".`;
  return `No worker on the task queue "${taskQueue}" is serving "${workflowId}". ${fix}`;
}
