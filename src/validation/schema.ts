import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Issue } from "../contract/outcome.ts";
import { defined, type Json } from "../support/json.ts";
import { compileJsonSchema, type JsonSchema } from "./json-schema.ts";
import { toPointer } from "./pointer.ts";
import { type Shape, shapeOf } from "./shape.ts";
import { isStandardSchema, issuesOf } from "./standard-schema.ts";
import { inputSchemaOf } from "./to-json-schema.ts";

export type AnySchema<Value = unknown> = StandardSchemaV1<unknown, Value> | JsonSchema;

/** A JSON Schema or a Standard Schema, behind one face. */
export interface Schema {
  /** What the model is shown. */
  json: JsonSchema;
  shape: Shape;
  /** Those of `json` that its draft ignores. */
  unknownKeywords: ReadonlySet<string>;
  validate(value: Json): Promise<{ value: Json } | { errors: Issue[] }>;
}

/** `shown` stands in for a Standard Schema whose library cannot write JSON Schema. */
export function toSchema(schema: AnySchema, shown?: JsonSchema): Schema {
  const standard = isStandardSchema(schema) ? schema : undefined;
  const json = standard ? (shown ?? inputSchemaOf(standard) ?? true) : (schema as JsonSchema);
  const unknownKeywords = new Set<string>();
  const errorsIn = compileJsonSchema(json, {
    onUnknown: (keyword) => unknownKeywords.add(keyword),
  });
  return {
    json,
    shape: shapeOf(json),
    unknownKeywords,
    async validate(value) {
      if (!standard) {
        const errors = errorsIn(value);
        return errors.length > 0 ? { errors } : { value };
      }
      const result = await standard["~standard"].validate(value);
      if (result.issues) return { errors: issuesOf(result.issues, errorsIn(value), value) };
      return { value: asJson(result.value, []) };
    },
  };
}

/** An outcome travels as JSON, where a Date or a Map would quietly become something else. */
function asJson(value: unknown, path: string[]): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (Array.isArray(value))
    return value.map((item, index) => asJson(item, [...path, String(index)]));
  if (
    typeof value === "object" &&
    [Object.prototype, null].includes(Object.getPrototypeOf(value))
  ) {
    const present = Object.entries(defined(value));
    return Object.fromEntries(
      present.map(([key, member]) => [key, asJson(member, [...path, key])]),
    );
  }
  throw new Error(
    `The schema's output at "${toPointer(path)}" is not JSON. Transform it after the run instead.`,
  );
}
