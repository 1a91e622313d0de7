// A schema whose fields are all optional accepts `{"answer": {...}}`, and then checks nothing in it.

import { issue } from "../../contract/issue.ts";
import type { Issue } from "../../contract/outcome.ts";
import { isObject, type Json, type JsonObject } from "../../support/json.ts";
import { quote } from "../../support/text.ts";
import { memberOf, toPointer } from "../pointer.ts";
import { keysNamedBy, partsOf } from "../subschemas.ts";
import { parseValue } from "./parser.ts";

/** What the schema says of one place in a value. */
interface Place {
  keys: ReadonlySet<string>;
  /** It describes keys that it does not name, so an object under such a key is expected. */
  isMap: boolean;
  /** It neither names a type nor any field. */
  isUntyped: boolean;
  member(key: string): Place;
  element(): Place;
}

interface Wrapper {
  path: string[];
  key: string;
}

/** A tool call that is written out as text. Its `name` is the tool's, whatever the schema has. */
const CALL_KEYS = /^(arguments|args|parameters)$/;
const USUAL_KEYS = /^(properties|(final_?)?answer|result|response|output|input|data|value|json)$/i;

const rootPlaces = new WeakMap<object, Place>();

/** Finds an object whose fields lie a level too deep, where the schema does not check them. */
export function wrapperIn(value: Json, schema: unknown): Issue | undefined {
  if (!isObject(schema)) return undefined;
  if (!rootPlaces.has(schema)) rootPlaces.set(schema, placeOf(schema, [schema]));
  const wrapper = findWrapper(value, rootPlaces.get(schema)!);
  if (!wrapper) return undefined;
  return issue(
    "wrapped",
    `The fields are inside ${quote(wrapper.key)}, where the schema does not have them. Give them directly, with nothing round them.`,
    toPointer(wrapper.path),
  );
}

function findWrapper(value: Json, place: Place): Wrapper | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index += 1) {
      if (typeof value[index] !== "object") continue;
      const inner = findWrapper(value[index]!, place.element());
      if (inner) return { ...inner, path: [String(index), ...inner.path] };
    }
    return undefined;
  }
  if (!place.isMap && place.keys.size === 0) return undefined;
  let [count, hasStrays] = [0, false];
  for (const key in value) {
    count += 1;
    hasStrays ||= !place.keys.has(key);
    const member = value[key]!;
    const inner = typeof member === "object" && findWrapper(member, place.member(key));
    if (inner) return { ...inner, path: [key, ...inner.path] };
  }
  const key = !place.isMap && (hasStrays || count === 1) ? wrappingKey(value, place) : undefined;
  return key === undefined ? undefined : { path: [], key };
}

function wrappingKey(value: JsonObject, place: Place): string | undefined {
  const keys = Object.keys(value);
  const isField = (key: string) => place.keys.has(key);
  if (keys.every(isField)) return keys.find((key) => wrapsItself(value, key, place));
  const used = keys.filter(isField);
  if (used.length === 0) return keys.find((key) => holdsFields(value[key]!, place));
  return keys.find((key) => !isField(key) && holdsMoreFields(key, value, used.length, place));
}

/** `{"answer": {"answer": 4, "why": "..."}}`, where `answer` is a field that may hold anything. */
function wrapsItself(value: JsonObject, key: string, place: Place): boolean {
  if (!isObject(value[key]) || !place.member(key).isUntyped) return false;
  const inside = Object.keys(value[key]);
  return inside.length > 1 && inside.includes(key) && inside.every((each) => place.keys.has(each));
}

/**
 * Beside real fields, an unknown key may hold a likeness of its owner, as `spouse` does. So it must
 * be named like a wrapper, or hold nothing but fields that its owner lacks.
 */
function holdsMoreFields(key: string, owner: JsonObject, used: number, place: Place): boolean {
  const member = owner[key]!;
  if (CALL_KEYS.test(key) && "name" in owner && used === 1) return holdsFields(member, place);
  const inside = isObject(member) ? Object.keys(member) : [];
  const fields = inside.filter((each) => place.keys.has(each));
  const lacking = fields.filter((each) => !Object.hasOwn(owner, each));
  if (lacking.length === 0 || fields.length * 2 < inside.length) return false;
  return USUAL_KEYS.test(key) || (lacking.length === inside.length && fields.length >= used);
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
    isUntyped: keys.size === 0 && parts.every((part) => part.type === undefined),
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
