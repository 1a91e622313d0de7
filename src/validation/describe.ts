import { isObject } from "../support/json.ts";
import { clip, quote } from "../support/text.ts";
import { localTarget } from "./shape.ts";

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

export const branchesOf = (schema: Record<string, unknown>) =>
  (schema.anyOf ?? schema.oneOf ?? []) as unknown[];

/** The values that a schema allows, in a phrase. */
export function describe(schema: unknown, root: unknown, depth = 0): string {
  if (!isObject(schema) || depth > 4) return "a value";
  const inner = (part: unknown) => describe(part, root, depth + 1);
  const { $ref, allOf, ...own } = schema;
  const merged = [localTarget(root, $ref), allOf].flat().filter(isObject);
  if (merged.length > 0) return inner(Object.assign({}, ...merged, own));
  if ("const" in schema) return quote(schema.const, 200);
  if (Array.isArray(schema.enum))
    return `one of ${clip(schema.enum.map((each) => quote(each)).join(", "), 800)}`;
  if (branchesOf(schema).length > 0) return clip(branchesOf(schema).map(inner).join(" or "), 800);

  const words = [[(schema.type ?? "a value") as string | string[]].flat().join(" or ")];
  if (isObject(schema.items)) words.push(`of ${inner(schema.items)}`);
  if (isObject(schema.properties)) {
    const fields = Object.entries(schema.properties).map(
      ([key, part]) => `"${key}" (${inner(part)})`,
    );
    words.push(`with the fields ${clip(fields.join(", "), 300)}`);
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
    if (bound !== undefined && typeof bound !== "boolean" && !noise)
      bounds.push(`${phrase} ${quote(bound, 200)}`);
  }
  if (bounds.length > 0) words.push(bounds.join(" and "));
  if (isObject(schema.not)) words.push(`other than ${inner(schema.not)}`);
  for (const keyword of SIZES)
    if (keyword in schema) words.push(`with ${keyword} ${quote(schema[keyword], 200)}`);
  return words.join(" ");
}
