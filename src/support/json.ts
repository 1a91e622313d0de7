export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Not an instance of a class, such as a Date or a Map. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** The size of a value as Temporal stores it: bytes of UTF-8 JSON. */
export function jsonBytes(value: unknown): number {
  const text = JSON.stringify(value) ?? "";
  return /[\u0080-\uffff]/.test(text) ? new TextEncoder().encode(text).length : text.length;
}

/** JSON with sorted keys, so that equal values have equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(withSortedKeys(value));
}

/** A copy, because a replacer makes `JSON.stringify` several times slower. */
function withSortedKeys(given: unknown): unknown {
  if (typeof given !== "object" || given === null) return given;
  const value: unknown =
    "toJSON" in given && typeof given.toJSON === "function" ? given.toJSON() : given;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  // On an ordinary object, assigning to this key would set the prototype.
  const sorted: Record<string, unknown> = Object.hasOwn(value, "__proto__")
    ? Object.create(null)
    : {};
  for (const key of Object.keys(value).toSorted()) sorted[key] = withSortedKeys(value[key]);
  return sorted;
}

/** The longest start of a list that fits in `bytes`, and never less than one element. */
export function takeBytes<T>(list: readonly T[], bytes: number): T[] {
  let total = 0;
  const end = list.findIndex(
    (element, index) => (total += jsonBytes(element)) > bytes && index > 0,
  );
  return list.slice(0, end === -1 ? undefined : end);
}

/** An object without its `undefined` fields, so that spreading it overrides nothing by accident. */
export function defined<T extends object>(fields: T): Partial<T> {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(entries) as Partial<T>;
}
