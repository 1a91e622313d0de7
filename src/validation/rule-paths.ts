// A policy's rule is silent where its field is absent, so a slip in its path would let everything through.
import { UsageError } from "../support/errors.ts";
import { keysOf, toPointer } from "./pointer.ts";
import { meantBy } from "./spelling.ts";
import { isElementKey, keysNamedBy, partsOf, subschemasAt } from "./subschemas.ts";

/** Throws if a path just misses a field of the schema. Any other field may be one that the rule forbids. */
export function checkRulePath(path: string, schema: unknown): void {
  const keys = keysOf(path);
  for (const [depth, key] of keys.entries()) {
    const [before, after] = [keys.slice(0, depth), keys.slice(depth + 1)];
    const fields = fieldsAt(schema, before);
    if (isElementKey(key) || fields.has(key)) continue;
    const meant = meantBy(key, fields);
    const between = [...fields, "*"].find((name) => fieldsAt(schema, [...before, name]).has(key));
    const instead = meant ? [meant] : between && [between, key];
    if (instead)
      throw new UsageError(
        `the schema has no field "${key}"${depth > 0 ? ` in ${toPointer(before)}` : ""}; did you mean ${toPointer([...before, ...instead, ...after])}?`,
      );
  }
}

const fieldsAt = (schema: unknown, keys: string[]) =>
  keysNamedBy(partsOf(schema, subschemasAt(schema, keys)));
