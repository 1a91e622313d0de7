// What a results file records of its task, so that it only ever holds the answers to one question.
import { existsSync } from "node:fs";
import { readManifest } from "../batch/files/results.ts";
import type { Identity } from "../batch/identity.ts";
import { digestOf } from "../support/digest.ts";
import { UsageError } from "../support/errors.ts";
import { fingerprintOf } from "../task/fingerprint.ts";
import type { AnyTask } from "../task/task.ts";
import { type TaskFlags, targetOf } from "./task-flags.ts";

type Target = Awaited<ReturnType<typeof targetOf>>;

/** The fields of a task that say who answers and how hard they try, and not what is asked. */
const MEANS = ["model", "repairModel", "fallback", "limits", "maxOutputTokens", "repair"];

export function identityOf({ name, task, limits }: Target, dispatch = false) {
  return {
    name,
    task: JSON.stringify([task ? fingerprintOf(task) : name, limits ?? {}, dispatch]),
    question: digestOf([task ? questionOf(task) : name, dispatch]),
    sendsJobs: dispatch || (task?.offersJobTool && task.limits.maxDispatches > 0),
  };
}

function questionOf(task: AnyTask): string {
  const asked = Object.entries(task.definition).filter(([field]) => !MEANS.includes(field));
  const definition = { ...Object.fromEntries(asked), model: {} } as AnyTask["definition"];
  return fingerprintOf({ ...task, definition });
}

/** The task of the results in `out`, if it differs from this command's in its means alone. */
export async function editedTaskIn(
  out: string,
  identity: Identity,
  path: string,
  flags: TaskFlags & { dispatch?: boolean },
): Promise<Pick<Identity, "task"> | undefined> {
  const manifest = existsSync(out) ? readManifest(out) : undefined;
  if (!manifest || manifest.task === identity.task) return undefined;
  // An older manifest records only the whole task, so there only `--model` may differ.
  const same = manifest.question
    ? manifest.question === identity.question
    : manifest.task ===
      identityOf(await targetOf(path, { ...flags, model: undefined }), flags.dispatch).task;
  if (same && manifest.items !== identity.items)
    throw new UsageError(
      `${out}: the items have changed since its batch ran; run that batch's own command first`,
    );
  return same ? { task: manifest.task } : undefined;
}
