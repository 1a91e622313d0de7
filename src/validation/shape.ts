import { isObject } from "../support/json.ts";
import { keysNamedBy, partsOf } from "./subschemas.ts";

/** What an answer looks like from outside, so that the reader can tell one from its surroundings. */
export interface Shape {
  object: boolean;
  array: boolean;
  scalar: boolean;
  /** The keys that the schema names at its root. */
  keys: ReadonlySet<string>;
  /** The keys that the model was asked for, if they are not those. */
  asked?: string[];
}

export function shapeOf(schema: unknown): Shape {
  const parts = partsOf(schema, [schema]);
  const keys = keysNamedBy(parts);
  const types = new Set(parts.flatMap(kindsOf));
  if (keys.size > 0) types.add("object");
  const any = types.size === 0;
  return {
    object: types.delete("object") || any,
    array: types.delete("array") || any,
    scalar: types.size > 0 || any,
    keys,
  };
}

function kindsOf(part: Record<string, unknown>): unknown[] {
  if (part.type !== undefined) return [part.type].flat();
  const values = "const" in part ? [part.const] : Array.isArray(part.enum) ? part.enum : [];
  const types = values.map((value) =>
    Array.isArray(value) ? "array" : isObject(value) ? "object" : "scalar",
  );
  return part.items === undefined && part.prefixItems === undefined ? types : [...types, "array"];
}

export const ANY_OBJECT = shapeOf({ type: "object" });
