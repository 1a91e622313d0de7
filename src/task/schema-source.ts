import { messageOf, UsageError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { type Schema, toSchema } from "../validation/schema.ts";
import type { TaskDefinition } from "./definition.ts";
import { fieldOf } from "./prompt.ts";

const CACHED_SCHEMAS = 500;

/** The schema for an input: the task's own, or the one that the input carries. */
export function toSchemaSource({
  schema,
  schemaFrom,
  jsonSchema,
}: TaskDefinition): (input: unknown) => Schema {
  if (schema !== undefined && schemaFrom !== undefined)
    throw new UsageError("give schema or schemaFrom, not both");
  if (schema !== undefined) {
    const own = toSchema(schema, jsonSchema);
    return () => own;
  }
  if (schemaFrom === undefined) throw new UsageError("is missing; add schema or schemaFrom");

  const cache = new Map<string, Schema>();
  return (input) => {
    // A CSV cell holds its schema as text.
    const carried = fieldOf(input, schemaFrom);
    const text = typeof carried === "string" ? carried : JSON.stringify(carried);
    if (cache.size === CACHED_SCHEMAS) cache.clear();
    if (!cache.has(text)) cache.set(text, compileCarried(text, schemaFrom));
    return cache.get(text)!;
  };
}

function compileCarried(text: string, field: string): Schema {
  try {
    const schema: unknown = JSON.parse(text);
    if (!isObject(schema) && typeof schema !== "boolean") throw new Error("expected a JSON Schema");
    return toSchema(schema);
  } catch (error) {
    throw new UsageError(`the input's field "${field}": ${messageOf(error)}`);
  }
}
