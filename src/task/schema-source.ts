import { messageOf, UsageError } from "../support/errors.ts";
import { isSchema } from "../validation/drafts.ts";
import { requirePlainData } from "../validation/mistaken-schema.ts";
import { fromJsonSchema, type Schema, toSchema } from "../validation/schema.ts";
import type { TaskDefinition } from "./definition.ts";
import { fieldOf } from "./fields.ts";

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
    const text = typeof carried === "string" ? carried : inField(schemaFrom, () => textOf(carried));
    if (cache.size === CACHED_SCHEMAS) cache.clear();
    if (!cache.has(text))
      cache.set(
        text,
        inField(schemaFrom, () => fromText(text)),
      );
    return cache.get(text)!;
  };
}

function textOf(carried: unknown): string {
  requirePlainData(carried);
  return JSON.stringify(carried);
}

function fromText(text: string): Schema {
  const schema: unknown = JSON.parse(text);
  if (!isSchema(schema)) throw new Error("expected a JSON Schema");
  return fromJsonSchema(schema);
}

function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UsageError(`the input's field "${field}": ${messageOf(error)}`);
  }
}
