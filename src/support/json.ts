export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object or an array. */
export function isCompound(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

/** Not an instance of a class, such as a Date or a Map. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Assigns to any key, even `__proto__`, which would otherwise set the prototype. */
export function setOwn(object: object, key: string, value: unknown): void {
  const plain = { enumerable: true, writable: true, configurable: true };
  if (key === "__proto__") Object.defineProperty(object, key, { ...plain, value });
  else (object as Record<string, unknown>)[key] = value;
}

/** The value that the text holds as JSON, or else the text. */
export function parsedOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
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
  const sorted = {};
  for (const key of Object.keys(value).toSorted()) setOwn(sorted, key, withSortedKeys(value[key]));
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
