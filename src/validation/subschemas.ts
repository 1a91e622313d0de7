// What a schema says of one place in a value.
import type { JsonSchema } from "../contract/messages.ts";
import { isObject } from "../support/json.ts";
import { memberOf } from "./pointer.ts";
import { localTarget, partsOf } from "./shape.ts";

/** How many references one field's schema may follow, which also ends a recursion. */
const MOST_REFERENCES = 40;

/** The subschemas that may describe the value at `keys`, one for each branch. `*` is any member. */
export function subschemasAt(root: unknown, keys: string[]): unknown[] {
  return keys.reduce(
    (schemas, key) => partsOf(root, schemas).flatMap((part) => membersOf(part, key)),
    [root],
  );
}

function membersOf(part: Record<string, unknown>, key: string): unknown[] {
  const { properties, additionalProperties, patternProperties, prefixItems, items } = part;
  const named = key === "*" ? Object.values(properties ?? {}) : [memberOf(properties, key)];
  const tuple = Array.isArray(items) ? items : prefixItems;
  const element = /^(\d+|\*)$/.test(key) ? [memberOf(tuple, key) ?? items].flat() : [];
  const unnamed = [additionalProperties, ...Object.values(patternProperties ?? {})];
  return [...(named[0] === undefined ? unnamed.filter(isObject) : named), ...element].filter(
    Boolean,
  );
}

/** One schema that needs no root, and allows whatever any of `schemas` does. */
export function standalone(root: unknown, schemas: unknown[]): JsonSchema {
  let references = 0;
  const inlined = (part: unknown): unknown => {
    if (Array.isArray(part)) return part.map(inlined);
    if (!isObject(part)) return part;
    if (typeof part.$ref !== "string")
      return Object.fromEntries(Object.entries(part).map(([key, each]) => [key, inlined(each)]));
    const { $ref, ...own } = part;
    const target = ++references <= MOST_REFERENCES && localTarget(root, $ref);
    return inlined(isObject(target) ? { ...target, ...own } : own);
  };
  const [only = {}, ...others] = inlined(schemas) as JsonSchema[];
  return others.length === 0 ? only : { anyOf: [only, ...others] };
}
