import { type AnyTask, checkKey, ratesOf } from "../task/task.ts";

/** Rejects, before any server is started, if every run of one of the tasks would fail. */
export async function requireServable(tasks: readonly AnyTask[]): Promise<void> {
  for (const task of tasks) {
    checkKey(task);
    if (task.limits.maxCost !== undefined && !task.forInput) await ratesOf(task);
  }
}
