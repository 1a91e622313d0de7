import { type Fault, fault } from "../contract/faults.ts";
import { messageOf, UsageError } from "../support/errors.ts";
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

/** The task that serves a request or a call. */
export function taskFor(
  tasks: Registry,
  { task: name, input }: { task: string; input?: unknown },
): AnyTask | Fault {
  const task = tasks.get(name);
  if (!task) {
    const known = clip([...tasks.keys()].join(", "), 500);
    return fault("bad_task", `The worker has no task named ${quote(name)}. It serves: ${known}.`);
  }
  try {
    return task.forInput?.(input) ?? task;
  } catch (error) {
    return fault("bad_task", messageOf(error));
  }
}
