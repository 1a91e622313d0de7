import { hash } from "node:crypto";
import { isStandardSchema } from "../validation/standard-schema.ts";
import type { AnyTask } from "./task.ts";

/** Changes when a task's definition does. Functions count by their text, not by what they capture. */
export function fingerprintOf(task: AnyTask): string {
  const { model, schema, scheduler, promptVaries: _promptVaries, ...rest } = task.definition;
  const parts = {
    ...rest,
    model: "doGenerate" in model ? [model.provider, model.modelId] : model,
    schema: isStandardSchema(schema) ? task.schemaFor(undefined).json : schema,
    scheduler:
      typeof scheduler === "object" && "send" in scheduler ? String(scheduler.send) : scheduler,
  };
  return hash(
    "sha256",
    JSON.stringify(parts, (_key, part: unknown) =>
      typeof part === "function" ? String(part) : part,
    ),
  );
}
