import { unescape } from "node:querystring";
import patch from "fast-json-patch";
import { isCompound } from "../support/json.ts";

export function toPointer(keys: readonly PropertyKey[]): string {
  return keys.map((key) => `/${patch.escapePathComponent(String(key))}`).join("");
}

export function keysOf(pointer: string): string[] {
  return pointer.split("/").slice(1).map(patch.unescapePathComponent);
}

/** A value's own member: never one it inherits, and never an array's `length`. */
export function memberOf(value: unknown, key: string): unknown {
  return isCompound(value) && Object.prototype.propertyIsEnumerable.call(value, key)
    ? (value as Record<string, unknown>)[key]
    : undefined;
}

export function valueAt(value: unknown, pointer: string): unknown {
  return keysOf(pointer).reduce(memberOf, value);
}

/** What the part of a `$ref` after its `#` points to. Not every writer encodes a `%` in a key. */
export function fragmentTarget(root: unknown, fragment: string): unknown {
  return valueAt(root, unescape(fragment)) ?? valueAt(root, fragment);
}

/** Where an object stands inside another, by identity. */
export function pointerTo(part: unknown, whole: unknown): string | undefined {
  if (part === whole) return "";
  if (!isCompound(whole)) return undefined;
  for (const [key, member] of Object.entries(whole)) {
    const rest = pointerTo(part, member);
    if (rest !== undefined) return toPointer([key]) + rest;
  }
  return undefined;
}

interface Place {
  value: unknown;
  key?: string;
  parent?: Place;
}

export const pointerOf = ({ key, parent }: Place): string =>
  parent ? pointerOf(parent) + toPointer([key!]) : "";

/** The places that some keys lead to, where `*` stands for every element or key. */
export function select(whole: unknown, keys: string[]): Place[] {
  let places: Place[] = [{ value: whole }];
  for (const wanted of keys) {
    const parents = places;
    places = [];
    for (const parent of parents) {
      for (const key of wanted === "*" && isCompound(parent.value)
        ? Object.keys(parent.value)
        : [wanted]) {
        const value = memberOf(parent.value, key);
        if (value !== undefined) places.push({ value, key, parent });
      }
    }
  }
  return places;
}
