import patch from "fast-json-patch";

export function toPointer(keys: readonly PropertyKey[]): string {
  return keys.map((key) => `/${patch.escapePathComponent(String(key))}`).join("");
}

export function keysOf(pointer: string): string[] {
  return pointer.split("/").slice(1).map(patch.unescapePathComponent);
}

/** A value's own member: never one it inherits, and never an array's `length`. */
export function memberOf(value: unknown, key: string): unknown {
  const own = typeof value === "object" && value !== null;
  return own && Object.prototype.propertyIsEnumerable.call(value, key)
    ? (value as Record<string, unknown>)[key]
    : undefined;
}

export function valueAt(value: unknown, pointer: string): unknown {
  return keysOf(pointer).reduce(memberOf, value);
}
