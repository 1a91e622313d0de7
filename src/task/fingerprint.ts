import { hash } from "node:crypto";
import type { ModelDefinition } from "../models/callable.ts";
import { isStandardSchema } from "../validation/standard-schema.ts";
import type { AnyTask } from "./task.ts";

/** Changes when a task's definition does. Functions count by their text, not by what they capture. */
export function fingerprintOf(task: AnyTask): string {
  const {
    model,
    schema,
    scheduler,
    promptVaries: _varies,
    goesOnElsewhere: _goesOn,
    narrow: _narrow,
    ...rest
  } = task.definition;
  const { repairModel, fallback } = rest;
  const named = (each: ModelDefinition) =>
    "doGenerate" in each ? [each.provider, each.modelId] : each;
  const parts = {
    ...rest,
    model: named(model),
    repairModel: repairModel && named(repairModel),
    fallback: fallback && [fallback].flat().map(named),
    schema: isStandardSchema(schema) ? task.schemaFor(undefined).json : schema,
    tools: task.toolbox?.tools,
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
