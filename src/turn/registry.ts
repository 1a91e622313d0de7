import { type Fault, fault } from "../contract/faults.ts";
import { UsageError } from "../support/errors.ts";
import { clip, quote } from "../support/text.ts";
import type { AnyTask } from "../task/task.ts";

/** The tasks that a worker serves, by name. */
export type Registry = ReadonlyMap<string, AnyTask>;

export function toRegistry(tasks: readonly AnyTask[]): Registry {
  const registry = new Map<string, AnyTask>();
  for (const task of tasks) {
    if (registry.has(task.name))
      throw new UsageError(`two tasks are named "${task.name}"; rename one`);
    registry.set(task.name, task);
  }
  return registry;
}

export function unknownTask(tasks: Registry, name: string): Fault {
  const known = clip([...tasks.keys()].join(", "), 500);
  return fault("bad_task", `The worker has no task named ${quote(name)}. It serves: ${known}.`);
}
