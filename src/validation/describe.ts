import { isObject } from "../support/json.ts";
import { clip, quote } from "../support/text.ts";
import { allowsNull } from "./drafts.ts";
import { typesOf } from "./keywords/values.ts";
import type { References } from "./references.ts";

const BOUNDS: Record<string, string> = {
  minimum: "at least",
  maximum: "at most",
  exclusiveMinimum: "more than",
  exclusiveMaximum: "less than",
  multipleOf: "a multiple of",
  pattern: "matching",
  format: "in the format",
};
const SIZES = [
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
  "uniqueItems",
  "contains",
  "minContains",
  "maxContains",
  "propertyNames",
];

const STRICTER: Record<string, string> = {
  minimum: "exclusiveMinimum",
  maximum: "exclusiveMaximum",
};

/** The values that a schema allows, in a phrase. */
export function describe(schema: unknown, references: References, depth = 0): string {
  if (!isObject(schema) || depth > 4) return "a value";
  const inner = (part: unknown) => describe(part, references, depth + 1);
  const { $ref, allOf, ...own } = schema;
  const target = typeof $ref === "string" ? references.targetOf($ref, schema) : undefined;
  const merged = [target, allOf].flat().filter(isObject);
  if (merged.length > 0) return inner(Object.assign({}, ...merged, own));
  if ("const" in schema) return quote(schema.const, 200);
  if (Array.isArray(schema.enum)) return `one of ${listed(schema.enum, quote, ", ", 800)}`;
  const branches = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(branches))
    return listed(branches, inner, " or ", 800) + (allowsNull(schema) ? " or null" : "");

  const words = [typesOf(schema).join(" or ") || "a value"];
  if (isObject(schema.items)) words.push(`of ${inner(schema.items)}`);
  if (isObject(schema.properties)) {
    const field = ([key, part]: [string, unknown]) => `"${key}" (${inner(part)})`;
    words.push(`with the fields ${listed(Object.entries(schema.properties), field, ", ", 300)}`);
  }
  if (Array.isArray(schema.required) && !schema.properties)
    words.push(`with ${quote(schema.required, 200)}`);
  const bounds: string[] = [];
  for (const [keyword, phrase] of Object.entries(BOUNDS)) {
    const bound = schema[keyword];
    // zod writes the safe range into every integer, and a long pattern beside every format.
    const noise =
      Math.abs(bound as number) === Number.MAX_SAFE_INTEGER ||
      (keyword === "pattern" && "format" in schema);
    const stricter = STRICTER[keyword] ?? "";
    if (bound !== undefined && bound !== null && typeof bound !== "boolean" && !noise)
      bounds.push(`${schema[stricter] === true ? BOUNDS[stricter] : phrase} ${quote(bound, 200)}`);
  }
  if (bounds.length > 0) words.push(bounds.join(" and "));
  if (isObject(schema.not)) words.push(`other than ${inner(schema.not)}`);
  for (const keyword of SIZES)
    if (keyword in schema) words.push(`with ${keyword} ${quote(schema[keyword], 200)}`);
  return words.join(" ");
}

/** Phrases only as many as fit, since each may describe a large schema in its turn. */
function listed<T>(items: T[], phrase: (item: T) => string, between: string, length: number) {
  let text = "";
  for (const item of items) {
    if (text.length > length) break;
    text += (text && between) + phrase(item);
  }
  return clip(text, length);
}
