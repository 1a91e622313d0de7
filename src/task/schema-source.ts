import { LRUCache } from "lru-cache";
import { blaming, UsageError } from "../support/errors.ts";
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

  const cache = new LRUCache<string, Schema>({ max: CACHED_SCHEMAS, memoMethod: fromText });
  return (input) => {
    const carried = fieldOf(input, schemaFrom);
    return blaming(`the input's field "${schemaFrom}"`, () => cache.memo(textOf(carried)));
  };
}

/** A CSV cell holds its schema as text. */
function textOf(carried: unknown): string {
  if (typeof carried === "string") return carried;
  requirePlainData(carried);
  return JSON.stringify(carried);
}

function fromText(text: string): Schema {
  const schema: unknown = JSON.parse(text);
  if (!isSchema(schema)) throw new Error("expected a JSON Schema");
  return fromJsonSchema(schema);
}
