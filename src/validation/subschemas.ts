// What a schema says of one place in a value.
import type { JsonSchema } from "../contract/messages.ts";
import { isObject } from "../support/json.ts";
import { fragmentTarget, memberOf } from "./pointer.ts";

/** How many references one field's schema may follow, which also ends a recursion. */
const MOST_REFERENCES = 40;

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

/** The subschemas that may describe the value at `keys`, one for each branch. `*` is any member. */
export function subschemasAt(root: unknown, keys: string[]): unknown[] {
  return keys.reduce(
    (schemas, key) => partsOf(root, schemas).flatMap((part) => membersOf(part, key)),
    [root],
  );
}

export const isElementKey = (key: string) => /^(\d+|\*)$/.test(key);

function membersOf(part: Record<string, unknown>, key: string): unknown[] {
  const { properties, additionalProperties, patternProperties, prefixItems, items } = part;
  const named = key === "*" ? Object.values(properties ?? {}) : [memberOf(properties, key)];
  const tuple = Array.isArray(items) ? items : prefixItems;
  const element = isElementKey(key) ? [memberOf(tuple, key) ?? items].flat() : [];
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
