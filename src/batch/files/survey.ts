import { createHash } from "node:crypto";
import { parseRequest } from "../../contract/request.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import type { Source } from "../../support/text-file.ts";
import { quote } from "../../support/text.ts";
import type { AnyTask } from "../../task/task.ts";
import { readItems } from "./items.ts";

interface Survey {
  total: number;
  /** Changes when any item does, but not when the file is only saved differently. */
  fingerprint: string;
}

/** Reads every item before any is paid for, and names the first that could not run. */
export async function surveyItems(source: Source, task?: AnyTask): Promise<Survey> {
  const lines = new Map<string, number>();
  const hash = createHash("sha256");
  for await (const { id, input, line } of readItems(source)) {
    const where = `${source.name}:${line}`;
    const earlier = lines.get(String(id));
    if (earlier)
      throw new UsageError(
        `${where}: the id ${quote(id)} is also on line ${earlier}; give each item its own`,
      );
    lines.set(String(id), line);
    parseRequest({ task: task?.name ?? "task", input }, where);
    if (task) await checkInput(task, input, where);
    hash.update(JSON.stringify([id, input]));
  }
  if (lines.size === 0) throw new UsageError(`${source.name}: there are no items in it`);
  return { total: lines.size, fingerprint: hash.digest("hex") };
}

/** Throws if the task's prompt or schema cannot be made from an input. */
export async function checkInput(task: AnyTask, input: unknown, where: string): Promise<void> {
  try {
    task.schemaFor(input);
    await task.promptFor(input);
  } catch (error) {
    throw new UsageError(`${where}: ${messageOf(error)}`);
  }
}
