import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonSchema } from "../contract/messages.ts";
import type { Issue } from "../contract/outcome.ts";
import { defined, isPlainObject, type Json } from "../support/json.ts";
import { withNullHints } from "./hints.ts";
import { compileJsonSchema, unfinishedIssue } from "./json-schema.ts";
import { unwrapped } from "./mistaken-schema.ts";
import { requireJsonTypes } from "./non-json-types.ts";
import { PATIENCE_MS } from "./patterns.ts";
import { isPlainSchema } from "./plain-schema.ts";
import { toPointer } from "./pointer.ts";
import { type Shape, shapeOf } from "./shape.ts";
import { isStandardSchema, issuesOf } from "./standard-schema.ts";
import { withinTime } from "./time-limit.ts";
import { inputSchemaOf } from "./to-json-schema.ts";

export type AnySchema<Value = unknown> = StandardSchemaV1<unknown, Value> | JsonSchema;

/** A JSON Schema or a Standard Schema, behind one face. */
export interface Schema {
  /** What the model is shown. */
  json: JsonSchema;
  shape: Shape;
  validate(value: Json): Promise<{ value: Json } | { errors: Issue[] }>;
}

/** `shown` stands in for a Standard Schema whose library cannot write JSON Schema. */
export function toSchema(schema: AnySchema, shown?: JsonSchema): Schema {
  return isStandardSchema(schema) ? fromStandardSchema(schema, shown) : fromJsonSchema(schema);
}

export function fromJsonSchema(given: JsonSchema): Schema {
  const json = unwrapped(given);
  const errorsIn = feedbackFrom(json);
  return {
    json,
    shape: shapeOf(json),
    async validate(value) {
      const errors = errorsIn(value);
      return errors.length > 0 ? { errors } : { value };
    },
  };
}

/** The library decides. Its JSON Schema only words the errors. */
function fromStandardSchema(standard: StandardSchemaV1, shown?: JsonSchema): Schema {
  requireJsonTypes(standard);
  const json = shown ?? inputSchemaOf(standard) ?? true;
  let feedback = shown === undefined ? undefined : feedbackFrom(shown);
  const errorsIn = (value: Json) => (feedback ??= feedbackIfReadable(json))(value);
  const isPlain = isPlainSchema(standard);
  let hasStalled = false;
  // The library would stall on every item of a batch, where the JSON Schema answers in linear time.
  const limitFor = (value: Json) =>
    hasStalled && errorsIn(value).some(({ code }) => code === "pattern") ? PATIENCE_MS : undefined;
  return {
    json,
    shape: shapeOf(json),
    async validate(value) {
      let result;
      try {
        const validate = () => standard["~standard"].validate(value);
        result = await (isPlain ? validate() : withinTime(validate, limitFor(value)));
      } catch (error) {
        const unfinished = unfinishedIssue(error);
        hasStalled = true;
        const errors = errorsIn(value);
        return { errors: errors.length > 0 ? errors : [unfinished] };
      }
      if (result.issues) return { errors: issuesOf(result.issues, errorsIn(value), value) };
      return { value: asJson(result.value, []) };
    },
  };
}

function feedbackFrom(json: JsonSchema): (value: Json) => Issue[] {
  const errorsIn = compileJsonSchema(json);
  return (value) => withNullHints(errorsIn(value), value, errorsIn);
}

/** A library may hold a regular expression that is no JSON Schema pattern. Its own words then serve. */
function feedbackIfReadable(json: JsonSchema): (value: Json) => Issue[] {
  try {
    return feedbackFrom(json);
  } catch {
    return () => [];
  }
}

function isJson(value: unknown): value is Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (Array.isArray(value)) return value.every(isJson);
  if (typeof value === "number") return Number.isFinite(value);
  if (!isPlainObject(value)) return false;
  for (const key in value) if (!isJson(value[key])) return false;
  return true;
}

/** An outcome travels as JSON, where a Date or a Map would quietly become something else. */
function asJson(value: unknown, path: string[]): Json {
  if (isJson(value)) return value;
  if (Array.isArray(value))
    return value.map((item, index) => asJson(item, [...path, String(index)]));
  if (isPlainObject(value)) {
    const present = Object.entries(defined(value));
    return Object.fromEntries(
      present.map(([key, member]) => [key, asJson(member, [...path, key])]),
    );
  }
  throw new Error(
    `The schema's output at "${toPointer(path)}" is not JSON. Transform it after the run instead.`,
  );
}
