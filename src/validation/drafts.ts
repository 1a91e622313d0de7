// Every keyword that checks something: what it takes, which drafts have it, and what it compiles to.
import { isObject } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { ARRAY_KEYWORDS as arrays } from "./keywords/arrays.ts";
import type { Keyword, SchemaObject } from "./keywords/check.ts";
import { COMBINING_KEYWORDS as combining } from "./keywords/combinations.ts";
import { OBJECT_KEYWORDS as objects } from "./keywords/objects.ts";
import { TYPES, typesOf, VALUE_KEYWORDS as values } from "./keywords/values.ts";

/** 3, 4, 6, 7, 2019 or 2020. A schema that names no draft may use the forms of any. */
export type Draft = number | undefined;

export function draftOf({ $schema }: SchemaObject): Draft {
  const digits = typeof $schema === "string" && /draft[-/](\d+)/.exec($schema)?.[1];
  return digits ? Number(digits) : undefined;
}

export const isBefore = (draft: Draft, later: number) => draft !== undefined && draft < later;

export const isSchema = (part: unknown): part is SchemaObject | boolean =>
  isObject(part) || typeof part === "boolean";

/** What a keyword takes, in words and as a test. */
type Kind = [expected: string, fits: (argument: unknown) => boolean];

const isNumber = (argument: unknown) => typeof argument === "number";
const isFlag = (argument: unknown) => typeof argument === "boolean";
const isText = (argument: unknown) => typeof argument === "string";
const isListOf = (fits: Kind[1]) => (list: unknown) => Array.isArray(list) && list.every(fits);
const isMapOf = (fits: Kind[1]) => (map: unknown) =>
  isObject(map) && Object.values(map).every(fits);
const isNames = isListOf(isText);
const isSchemas = isListOf(isSchema);

const ANY: Kind = ["any value", () => true];
const TEXT: Kind = ["a string", isText];
const FLAG: Kind = ["true or false", isFlag];
const NUMBER: Kind = ["a number", isNumber];
const POSITIVE: Kind = ["a number above 0", (step) => isNumber(step) && step > 0];
const BOUND: Kind = ["a number", (bound) => isNumber(bound) || isFlag(bound)];
const LIST: Kind = ["a list", Array.isArray];
const NAMES: Kind = ["a list of field names", (names) => isNames(names) || isFlag(names)];
const SCHEMA: Kind = ["a schema", isSchema];
const SCHEMAS: Kind = ["a list of schemas", isSchemas];
const BRANCHES: Kind = [
  "a list of one or more schemas",
  (parts) => isSchemas(parts) && (parts as unknown[]).length > 0,
];
const ITEMS: Kind = ["a schema", (each) => isSchema(each) || isSchemas(each)];
const BY_KEY: Kind = [
  "an object with a schema under each key",
  // PHP and Lua write an empty object as an empty list.
  (map) => isMapOf(isSchema)(map) || (Array.isArray(map) && map.length === 0),
];
const NEEDS: Kind = [
  "an object with a schema or a list of field names under each key",
  isMapOf((needed) => isSchema(needed) || isNames(needed)),
];
const TYPE: Kind = [
  "string, number, integer, boolean, array, object or null, or a list of those",
  (type) => typesOf({ type }).every((name) => isText(name) && Object.hasOwn(TYPES, name)),
];

interface Entry {
  takes: Kind;
  /** Absent where another keyword reads it, or where it is a reference. */
  compile?: Keyword;
  /** Drafts before this one ignore it. */
  since?: number;
  /** It is checked in drafts before this one too, but there it is free to hold something else. */
  reservedSince?: number;
}

/** In the order in which their faults are reported. The `unevaluated` ones need all the others first. */
export const KEYWORDS = new Map(
  Object.entries<Entry>({
    $ref: { takes: TEXT },
    $recursiveRef: { takes: TEXT, since: 2019 },
    $dynamicRef: { takes: TEXT, since: 2020 },
    allOf: { takes: SCHEMAS, compile: combining.allOf },
    anyOf: { takes: BRANCHES, compile: combining.anyOf },
    const: { takes: ANY, compile: values.const, since: 6 },
    contains: { takes: SCHEMA, compile: arrays.contains, reservedSince: 6 },
    minContains: { takes: NUMBER, reservedSince: 2019 },
    maxContains: { takes: NUMBER, reservedSince: 2019 },
    dependentRequired: { takes: NEEDS, compile: objects.dependencies, since: 2019 },
    dependentSchemas: { takes: NEEDS, compile: objects.dependencies, since: 2019 },
    enum: { takes: LIST, compile: values.enum },
    exclusiveMaximum: { takes: BOUND, compile: values.exclusiveMaximum },
    exclusiveMinimum: { takes: BOUND, compile: values.exclusiveMinimum },
    format: { takes: TEXT, compile: values.format },
    if: { takes: SCHEMA, compile: combining.if, since: 7 },
    // oxlint-disable-next-line no-thenable
    then: { takes: SCHEMA, since: 7 },
    else: { takes: SCHEMA, since: 7 },
    prefixItems: { takes: SCHEMAS, compile: arrays.prefixItems, since: 2020 },
    items: { takes: ITEMS, compile: arrays.items },
    additionalItems: { takes: SCHEMA, compile: arrays.additionalItems },
    maximum: { takes: NUMBER, compile: values.maximum },
    maxItems: { takes: NUMBER, compile: values.maxItems },
    maxLength: { takes: NUMBER, compile: values.maxLength },
    maxProperties: { takes: NUMBER, compile: values.maxProperties },
    minimum: { takes: NUMBER, compile: values.minimum },
    minItems: { takes: NUMBER, compile: values.minItems },
    minLength: { takes: NUMBER, compile: values.minLength },
    minProperties: { takes: NUMBER, compile: values.minProperties },
    multipleOf: { takes: POSITIVE, compile: values.multipleOf },
    not: { takes: SCHEMA, compile: combining.not },
    oneOf: { takes: BRANCHES, compile: combining.oneOf },
    pattern: { takes: TEXT, compile: values.pattern },
    patternProperties: { takes: BY_KEY, compile: objects.patternProperties },
    properties: { takes: BY_KEY, compile: objects.properties },
    propertyNames: { takes: SCHEMA, compile: objects.propertyNames, reservedSince: 6 },
    required: { takes: NAMES, compile: objects.required },
    type: { takes: TYPE, compile: values.type },
    uniqueItems: { takes: FLAG, compile: arrays.uniqueItems },
    dependencies: { takes: NEEDS, compile: objects.dependencies },
    additionalProperties: { takes: SCHEMA, compile: objects.additionalProperties },
    unevaluatedItems: { takes: SCHEMA, compile: arrays.unevaluatedItems, since: 2019 },
    unevaluatedProperties: { takes: SCHEMA, compile: objects.unevaluatedProperties, since: 2019 },
  }),
);

/** The keywords of JSON Schema and OpenAPI that check nothing by themselves. */
export const ANNOTATIONS: ReadonlySet<string> = new Set(
  `$schema $id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $comment $defs definitions
  title description default examples deprecated readOnly writeOnly
  contentEncoding contentMediaType contentSchema
  nullable example discriminator externalDocs xml components`.split(/\s+/),
);

export const checksSomething = (schema: SchemaObject) =>
  Object.keys(schema).some((key) => KEYWORDS.has(key));

/** OpenAPI's `nullable` also reaches past a `$ref` or `allOf`, but an `enum` must list null itself. */
export const allowsNull = (schema: SchemaObject) =>
  schema.nullable === true && !["enum", "const", "not"].some((key) => key in schema);

/** Generators write `null` for a keyword that is not set. */
const isUnset = (key: string, argument: unknown) =>
  argument === null && key !== "const" && key !== "type";

/** `schema` without the keywords that `draft` ignores. Throws if one of the others is misshapen. */
export function keywordsInForce(schema: SchemaObject, draft: Draft): SchemaObject {
  const isBareReference = isBefore(draft, 2019) && isText(schema.$ref);
  const inForce: SchemaObject = schema.nullable === true ? { nullable: true } : {};
  for (const key of isBareReference ? ["$ref"] : Object.keys(schema)) {
    const [entry, argument] = [KEYWORDS.get(key), schema[key]];
    if (!entry || isUnset(key, argument) || isBefore(draft, entry.since ?? 0)) continue;
    const [expected, fits] = entry.takes;
    if (fits(argument)) inForce[key] = argument;
    else if (!isBefore(draft, entry.reservedSince ?? 0))
      throw new Error(`"${key}" must be ${expected}; got ${quote(argument)}`);
  }
  return inForce;
}
