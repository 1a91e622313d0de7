// Reduces a schema to what a provider's structured output takes. Reducing only ever widens what the
// model may write, apart from closing objects to unlisted fields; the full schema is checked here.
import { isObject } from "../support/json.ts";
import { allowsNull } from "../validation/drafts.ts";
import type { JsonSchema } from "../validation/json-schema.ts";
import { typesOf } from "../validation/keywords/values.ts";
import { localTarget } from "../validation/shape.ts";

type Schema = Record<string, unknown>;

interface NativeSchema {
  schema: Schema;
  /** Whether it meets the rules of OpenAI's strict mode. */
  strict: boolean;
}

const EVERYWHERE = ["type", "enum", "const", "description", "required"];
/** Anthropic answers 400 to numeric and length bounds. */
const BOUNDS = ["minimum", "maximum", "minItems", "maxItems"];
const MAX_LEVELS = 10;
const MAX_PARTS = 1000;

const reductions = new WeakMap<object, Map<string, NativeSchema | undefined>>();

/** `undefined` where no reduction would both be accepted and allow every valid answer. */
export function nativeSchema(schema: JsonSchema, vendor: string): NativeSchema | undefined {
  if (!isObject(schema)) return undefined;
  const known = reductions.get(schema) ?? new Map<string, NativeSchema | undefined>();
  reductions.set(schema, known);
  if (!known.has(vendor)) known.set(vendor, reduceRoot(schema, vendor));
  return known.get(vendor);
}

function reduceRoot(root: Schema, vendor: string): NativeSchema | undefined {
  const keywords = vendor === "anthropic" ? EVERYWHERE : [...EVERYWHERE, ...BOUNDS];
  const found = { parts: 0, open: false, optional: false };

  const reduce = (part: unknown, level: number): Schema => {
    found.parts += 1;
    // Recursion ends here too, as references are inlined.
    if (!isObject(part) || level >= MAX_LEVELS || found.parts > MAX_PARTS) return opened({});
    if (allowsNull(part))
      return { anyOf: [reduce({ ...part, nullable: false }, level), { type: "null" }] };
    if ("$ref" in part) {
      const extended = "properties" in part || "required" in part;
      return extended ? opened({}) : reduce(localTarget(root, part.$ref), level + 0.25);
    }
    if (
      ["allOf", "if", "patternProperties", "dependentSchemas", "dependencies"].some(
        (key) => key in part,
      )
    ) {
      return opened({ type: part.type });
    }
    const reduced = Object.fromEntries(
      keywords.filter((key) => key in part).map((key) => [key, part[key]]),
    );
    if ("type" in part) reduced.type = typeOf(part);
    // Draft 3's `required: true` is the parent's business, and providers refuse it.
    if (!Array.isArray(part.required)) delete reduced.required;
    if (Array.isArray(part.enum)) found.parts += part.enum.length;
    const branches = part.anyOf ?? part.oneOf;
    if (Array.isArray(branches)) {
      if ("properties" in part || "required" in part) return opened({ type: part.type });
      return { anyOf: branches.map((branch) => reduce(branch, level)) };
    }
    const types = [part.type].flat();
    if (types.includes("object") || "properties" in part) return reduceObject(part, reduced, level);
    if (types.includes("array")) {
      return {
        ...reduced,
        items: "prefixItems" in part ? opened({}) : reduce(part.items, level + 1),
      };
    }
    return reduced.type === undefined ? typed(reduced) : reduced;
  };

  const reduceObject = (part: Schema, reduced: Schema, level: number): Schema => {
    const listed = Object.entries(isObject(part.properties) ? part.properties : {});
    const required = Array.isArray(part.required) ? part.required : [];
    const properties = Object.fromEntries(
      listed.map(([key, member]) => [key, reduce(member, level + 1)]),
    );
    const object = { type: "object", ...reduced, properties };
    const wantsOthers =
      listed.length === 0 ||
      Boolean(part.additionalProperties) ||
      required.some((key) => !Object.hasOwn(properties, key));
    if (wantsOthers) return opened({ ...object, additionalProperties: true });
    found.optional ||= listed.length > required.length;
    return { ...object, additionalProperties: false };
  };

  /** Strict modes want a type beside every enum. */
  const typed = (reduced: Schema): Schema => {
    const values = "const" in reduced ? [reduced.const] : ((reduced.enum ?? []) as unknown[]);
    const [type, ...others] = new Set(values.map((value) => typeof value));
    return type && type !== "object" && others.length === 0
      ? { type, ...reduced }
      : opened(reduced);
  };

  const opened = (reduced: Schema): Schema => {
    found.open = true;
    return reduced;
  };

  const schema = reduce(root, 0);
  if (schema.type !== "object") return undefined;
  // Anthropic closes every object and wants a type on every value.
  if (vendor === "anthropic" && found.open) return undefined;
  return { schema, strict: !found.open && !found.optional && found.parts <= MAX_PARTS };
}

function typeOf(part: Schema): unknown {
  const types = typesOf(part);
  if (types.includes("any")) return undefined;
  return types.length === 1 && !Array.isArray(part.type) ? types[0] : types;
}

/** Providers take a tool's parameters only as a plain object at the root. */
export function toolSchema(schema: JsonSchema): Schema {
  return nativeSchema(schema, "any")?.schema ?? { type: "object" };
}
