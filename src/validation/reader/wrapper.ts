// A schema whose fields are all optional accepts `{"answer": {...}}`, and then checks nothing in it.

import { issue } from "../../contract/issue.ts";
import type { Issue } from "../../contract/outcome.ts";
import { isObject, type Json } from "../../support/json.ts";
import { quote } from "../../support/text.ts";
import { memberOf, toPointer } from "../pointer.ts";
import { keysNamedBy, partsOf } from "../shape.ts";
import { parseValue } from "./parser.ts";

/** What the schema says of one place in a value. */
interface Place {
  keys: ReadonlySet<string>;
  /** It describes keys that it does not name, so an object under such a key is expected. */
  isMap: boolean;
  member(key: string): Place;
  element(): Place;
}

interface Wrapper {
  path: string[];
  key: string;
}

const rootPlaces = new WeakMap<object, Place>();

/** Finds an object that uses none of its fields itself, but holds them under a key of its own. */
export function wrapperIn(value: Json, schema: unknown): Issue | undefined {
  if (!isObject(schema)) return undefined;
  if (!rootPlaces.has(schema)) rootPlaces.set(schema, placeOf(schema, [schema]));
  const wrapper = findWrapper(value, rootPlaces.get(schema)!);
  if (!wrapper) return undefined;
  return issue(
    "wrapped",
    `The fields are inside ${quote(wrapper.key)}, which the schema does not have. Give them directly, with nothing round them.`,
    toPointer(wrapper.path),
  );
}

function findWrapper(value: Json, place: Place): Wrapper | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const isList = Array.isArray(value);
  const keys = Object.keys(value);
  const members = value as Record<string, Json>;
  if (!isList && !place.isMap && !keys.some((key) => place.keys.has(key))) {
    const key = place.keys.size > 0 ? keys.find((k) => holdsFields(members[k]!, place)) : undefined;
    return key === undefined ? undefined : { path: [], key };
  }
  for (const key of keys) {
    if (typeof members[key] !== "object") continue;
    const inner = findWrapper(members[key], isList ? place.element() : place.member(key));
    if (inner) return { ...inner, path: [key, ...inner.path] };
  }
  return undefined;
}

function holdsFields(value: Json, place: Place): boolean {
  if (typeof value === "string") {
    const start = value.indexOf("{");
    const read = start === -1 ? undefined : parseValue(value, start);
    return read?.kind === "parsed" && holdsFields(read.value, place);
  }
  if (typeof value !== "object" || value === null) return false;
  const keys = isObject(value) ? Object.keys(value) : [];
  const known = keys.filter((key) => place.keys.has(key)).length;
  if (known > 0 && known * 2 >= keys.length) return true;
  return Object.values(value).some((member) => holdsFields(member, place));
}

function placeOf(root: unknown, schemas: unknown[]): Place {
  const parts = partsOf(root, schemas);
  const keys = keysNamedBy(parts);
  const unnamed = parts
    .flatMap((part) => [
      part.additionalProperties,
      part.unevaluatedProperties,
      ...Object.values(part.patternProperties ?? {}),
    ])
    .filter((schema) => isObject(schema) && Object.keys(schema).length > 0);
  const members = new Map<string | undefined, Place>();
  let element: Place | undefined;
  return {
    keys,
    isMap: unnamed.length > 0,
    member(key) {
      const name = keys.has(key) ? key : undefined;
      if (!members.has(name)) {
        const described =
          name === undefined ? unnamed : parts.map((part) => memberOf(part.properties, name));
        members.set(name, placeOf(root, described));
      }
      return members.get(name)!;
    },
    element: () =>
      (element ??= placeOf(root, parts.flatMap((part) => [part.items, part.prefixItems]).flat())),
  };
}
