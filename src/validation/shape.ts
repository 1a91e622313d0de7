import { isObject } from "../support/json.ts";
import { fragmentTarget } from "./pointer.ts";

/** What an answer looks like from outside, so that the reader can tell one from its surroundings. */
export interface Shape {
  object: boolean;
  array: boolean;
  scalar: boolean;
  /** The keys that the schema names at its root. */
  keys: ReadonlySet<string>;
}

export function shapeOf(schema: unknown): Shape {
  const parts = partsOf(schema, [schema]);
  const keys = keysNamedBy(parts);
  const types = new Set(parts.flatMap(typesOf));
  if (keys.size > 0) types.add("object");
  const any = types.size === 0;
  return {
    object: types.delete("object") || any,
    array: types.delete("array") || any,
    scalar: types.size > 0 || any,
    keys,
  };
}

export function keysNamedBy(parts: Record<string, unknown>[]): Set<string> {
  return new Set(
    parts.flatMap(({ properties, required }) => [
      ...(isObject(properties) ? Object.keys(properties) : []),
      ...(Array.isArray(required) ? (required as string[]) : []),
    ]),
  );
}

/** Every subschema of `root` that describes the same value as one of `schemas` does. */
export function partsOf(root: unknown, schemas: unknown[]): Record<string, unknown>[] {
  const seen = new Set();
  return schemas.flatMap((schema) => [...rootParts(root, schema, seen)]);
}

function* rootParts(
  root: unknown,
  part: unknown,
  seen: Set<unknown>,
): Generator<Record<string, unknown>> {
  if (!isObject(part) || seen.has(part)) return;
  seen.add(part);
  yield part;
  const branches = [
    localTarget(root, part.$ref),
    part.allOf,
    part.anyOf,
    part.oneOf,
    part.then,
    part.else,
  ];
  for (const branch of branches.flat()) yield* rootParts(root, branch, seen);
}

/** The subschema that a `$ref` such as `#/$defs/job` points to. */
export function localTarget(root: unknown, ref: unknown): unknown {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  return fragmentTarget(root, ref.slice(1));
}

function typesOf(part: Record<string, unknown>): unknown[] {
  if (part.type !== undefined) return [part.type].flat();
  const values = "const" in part ? [part.const] : Array.isArray(part.enum) ? part.enum : [];
  const types = values.map((value) =>
    Array.isArray(value) ? "array" : isObject(value) ? "object" : "scalar",
  );
  return part.items === undefined && part.prefixItems === undefined ? types : [...types, "array"];
}

export const ANY_OBJECT = shapeOf({ type: "object" });
