// Reduces a schema to what a provider's structured output takes. Reducing only ever widens what the
// model may write, apart from closing objects to unlisted fields; the full schema is checked here.
import type { JsonSchema } from "../contract/messages.ts";
import { defined, isObject } from "../support/json.ts";
import { allowsNull } from "../validation/drafts.ts";
import { typesOf } from "../validation/keywords/values.ts";
import { localTarget } from "../validation/subschemas.ts";
import type { Dialect } from "./quirks.ts";

type Rules = Dialect["schemaRules"];
type Schema = Record<string, unknown>;

export interface NativeSchema {
  schema: Schema;
  /** Whether it meets the rules of the provider's strict mode. */
  strict: boolean;
  /** Whether a part of its structure, and not only a constraint, was left out. */
  lossy: boolean;
  /** How many of its fields are unions, and how many are optional. */
  unions: number;
  optional: number;
}

/** For the schemas of one request together. */
export const ANTHROPIC_LIMITS = { tools: 20, unions: 16, optional: 24 };

const EVERYWHERE = ["type", "enum", "const", "description", "required"];
/** Anthropic answers 400 to numeric and length bounds. */
const BOUNDS = ["minimum", "maximum", "minItems", "maxItems"];
const CONSTRAINTS = BOUNDS.concat(
  "exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format uniqueItems default".split(
    " ",
  ),
);
const UNREDUCIBLE = ["allOf", "if", "patternProperties", "dependentSchemas", "dependencies"];
const MAX_LEVELS = 10;
const MAX_PARTS = 1000;
/** OpenAI's limit on the text of a long enum. */
const MAX_ENUM_CHARS = 15_000;

const reductions = new WeakMap<object, Map<string, NativeSchema | undefined>>();

/** For a reply. `undefined` where no reduction would both be accepted and allow every valid answer. */
export function nativeSchema(schema: JsonSchema, rules: Rules): NativeSchema | undefined {
  const native = reduction(schema, rules, false);
  // Anthropic and Google close every object, and want a type on every value.
  return rules === "openai" || native?.strict ? native : undefined;
}

/** For a tool's parameters. A constraint that is left out is told in the field's description. */
export function toolSchema(schema: JsonSchema, rules: Rules): NativeSchema | undefined {
  return reduction(schema, rules, true);
}

function reduction(schema: JsonSchema, rules: Rules, describes: boolean) {
  if (!isObject(schema)) return undefined;
  const known = reductions.get(schema) ?? new Map<string, NativeSchema | undefined>();
  reductions.set(schema, known);
  const key = `${rules} ${describes}`;
  if (!known.has(key)) known.set(key, reduceRoot(schema, rules, describes));
  return known.get(key);
}

function reduceRoot(root: Schema, rules: Rules, describes: boolean): NativeSchema | undefined {
  const keywords = rules === "anthropic" ? EVERYWHERE : [...EVERYWHERE, ...BOUNDS];
  const found = { parts: 0, unions: 0, optional: 0, open: false, lossy: false };
  const literals: string[] = [];

  const reduce = (part: unknown, level: number): Schema => {
    found.parts += 1;
    if (!isObject(part)) return opened({});
    // Recursion ends here too, as references are inlined.
    if (level >= MAX_LEVELS || found.parts > MAX_PARTS) return lost({});
    if (allowsNull(part))
      return union([reduce({ ...part, nullable: false }, level), { type: "null" }]);
    const reduced = kept(part);
    const described = reduced.description === undefined ? {} : { description: reduced.description };
    const extended = "properties" in part || "required" in part;
    if ("$ref" in part) {
      if (extended) return lost({});
      return { ...reduce(localTarget(root, part.$ref), level + 0.25), ...described };
    }
    if (UNREDUCIBLE.some((key) => key in part)) return lost({ type: reduced.type });
    const branches = part.anyOf ?? part.oneOf;
    if (Array.isArray(branches)) {
      if (extended) return lost({ type: reduced.type });
      return { ...union(branches.map((branch) => reduce(branch, level))), ...described };
    }
    const values: unknown = "const" in part ? [part.const] : part.enum;
    if (Array.isArray(values)) return choice(values, reduced);
    if (Array.isArray(reduced.type)) found.unions += 1;
    const types = [reduced.type].flat();
    if (types.includes("object") || "properties" in part) return reduceObject(part, reduced, level);
    if (types.includes("array")) {
      const isTuple = "prefixItems" in part || Array.isArray(part.items);
      return { ...reduced, items: isTuple ? lost({}) : reduce(part.items, level + 1) };
    }
    return reduced.type === undefined ? opened(reduced) : reduced;
  };

  const kept = (part: Schema): Schema => {
    const reduced = Object.fromEntries(
      keywords.filter((key) => key in part).map((key) => [key, part[key]]),
    );
    if ("type" in part) reduced.type = typeOf(part);
    // Draft 3's `required: true` is the parent's business, and providers refuse it.
    if (!Array.isArray(part.required)) delete reduced.required;
    const untold = describes ? CONSTRAINTS.filter((key) => key in part && !(key in reduced)) : [];
    if (untold.length > 0) {
      const note = untold.map((key) => `${key}: ${JSON.stringify(part[key])}`).join(", ");
      reduced.description =
        `${typeof part.description === "string" ? part.description : ""} (${note})`.trim();
    }
    return reduced;
  };

  /** Strict modes want one type beside every enum, so values of several types become a union. */
  const choice = (values: unknown[], reduced: Schema): Schema => {
    found.parts += values.length;
    const byType = new Map<string, unknown[]>();
    for (const value of values) {
      const type = value === null ? "null" : typeof value;
      byType
        .set(type, byType.get(type) ?? [])
        .get(type)!
        .push(value);
      if (typeof value === "string") literals.push(value);
    }
    if (byType.size === 0 || byType.has("object")) return opened(reduced);
    const branches = [...byType].map(([type, members]) =>
      type === "null" ? { type } : { type, enum: members },
    );
    if (branches.length > 1)
      return defined({ ...union(branches), description: reduced.description });
    return typeof reduced.type === "string" ? reduced : { ...reduced, type: branches[0]!.type };
  };

  const reduceObject = (part: Schema, reduced: Schema, level: number): Schema => {
    const listed = Object.entries(isObject(part.properties) ? part.properties : {});
    const required = Array.isArray(part.required) ? part.required : [];
    const properties = Object.fromEntries(
      listed.map(([key, member]) => [key, reduce(member, level + 1)]),
    );
    const object = { type: "object", ...reduced, properties };
    const takesNothing =
      listed.length + required.length === 0 && part.additionalProperties === false;
    const wantsOthers =
      listed.length === 0 ||
      Boolean(part.additionalProperties) ||
      required.some((key) => !Object.hasOwn(properties, key));
    found.lossy ||= isObject(part.additionalProperties);
    if (wantsOthers && !takesNothing) return opened({ ...object, additionalProperties: true });
    found.optional += Math.max(listed.length - required.length, 0);
    return { ...object, additionalProperties: false };
  };

  const union = (branches: Schema[]): Schema => {
    found.unions += 1;
    return { anyOf: branches };
  };

  const opened = (reduced: Schema): Schema => {
    found.open = true;
    return reduced;
  };

  const lost = (reduced: Schema): Schema => {
    found.lossy = true;
    return opened(reduced);
  };

  const schema = reduce(root, 0);
  if (schema.type !== "object") return undefined;
  const { parts, unions, optional, open, lossy } = found;
  const text = literals.join("");
  const meets = {
    openai: optional === 0 && text.length <= MAX_ENUM_CHARS && !/["\\\p{Cc}]/u.test(text),
    anthropic: unions <= ANTHROPIC_LIMITS.unions,
    google: true,
  };
  return { schema, strict: !open && parts <= MAX_PARTS && meets[rules], lossy, unions, optional };
}

function typeOf(part: Schema): unknown {
  const types = typesOf(part);
  if (types.includes("any")) return undefined;
  return types.length === 1 && !Array.isArray(part.type) ? types[0] : types;
}
