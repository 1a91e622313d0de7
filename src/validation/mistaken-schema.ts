// JSON Schema ignores what it does not know, so nearly anything loads as a schema that allows everything.
import { UsageError } from "../support/errors.ts";
import { isCompound, isObject } from "../support/json.ts";
import { ANNOTATIONS, checksSomething, KEYWORDS } from "./drafts.ts";
import type { SchemaObject } from "./keywords/check.ts";
import { meantBy } from "./spelling.ts";

/** Where providers and SDKs keep the schema inside a response format or a tool. */
const WRAPPER_KEYS = `schema json_schema jsonSchema function format response_format
  parameters input_schema inputSchema parametersJsonSchema responseSchema`.split(/\s+/);
const WRAPPER_TYPES = new Set<unknown>(["json_schema", "function", "custom"]);
const MAX_PARTS = 2_000_000;

/** The schema itself, also if it came inside a wrapper. Throws if it only looks like one. */
export function unwrapped(given: SchemaObject | boolean): SchemaObject | boolean {
  if (!isObject(given)) return given;
  const { type, ...others } = given;
  const own = WRAPPER_TYPES.has(type) ? others : given;
  const [key, second] = WRAPPER_KEYS.filter((each) => isObject(given[each]));
  const { [key ?? ""]: inner, ...beside } = own;
  const looksWhole = checksSomething(beside) || "$schema" in given;
  if (looksWhole && !isWrapperWithKeywords(beside, inner)) return given;
  const misplaced = ["required", "additionalProperties"].find((each) => each in beside);
  if (misplaced) throw new UsageError(`"${misplaced}" stands beside "${key}"; move it inside`);
  if (second) throw new UsageError(`it has both "${key}" and "${second}"; give the schema itself`);
  if (key) return unwrapped(inner as SchemaObject);
  refuseLibrarySchema(given);
  const [stray] = strayKeys(given);
  if (stray === undefined || isWrittenAsSchema(given)) return given;
  if (isNamedType(given)) return given[stray] as SchemaObject;
  throw checksNothing(stray);
}

/** A wrapper that was given a `$schema` or a `type`, or whose writer closed a brace too early. */
function isWrapperWithKeywords(beside: SchemaObject, inner: unknown): boolean {
  const { type = "object", required: _names, additionalProperties: others, ...rest } = beside;
  const isNamed = typeof rest.name === "string" || typeof rest.strict === "boolean";
  const saysLittle = type === "object" && !isObject(others) && !checksSomething(rest);
  return isNamed && saysLittle && isObject(inner) && checksSomething(inner);
}

/** `{Person: {type: object, properties}}`, as cut from an OpenAPI document. A field has no capital. */
function isNamedType(given: SchemaObject): boolean {
  const [name = "", other] = strayKeys(given);
  const inner = given[name];
  return !other && /^\p{Lu}/u.test(name) && isObject(inner) && isObject(inner.properties);
}

/** Published documents that only define things for others to refer to check nothing by design. */
function isWrittenAsSchema({ $id, id, $defs, definitions }: SchemaObject): boolean {
  return isObject($defs ?? definitions) || [$id, id].some(isAddress);
}

const isAddress = (id: unknown) => typeof id === "string" && /[/#:.]/.test(id);

export const strayKeys = (schema: SchemaObject) =>
  Object.keys(schema).filter((key) => !ANNOTATIONS.has(key) && !key.startsWith("x-"));

export function checksNothing(key: string): UsageError {
  const meant = meantBy(key, KEYWORDS.keys());
  const advice = meant ? `did you mean "${meant}"?` : "fields go under {type: object, properties}";
  return new UsageError(`it checks nothing, as "${key}" is no keyword; ${advice}`);
}

/** zod and its like lose their rules on the way through JSON, and what is left allows too much. */
export function refuseLibrarySchema(schema: SchemaObject): void {
  const { def, _def: olderDef, kind, expects } = schema;
  const isFromLibrary =
    (isObject(def) && typeof def.type === "string" && def.type === (schema.type ?? def.type)) ||
    (isObject(olderDef) && "typeName" in olderDef) ||
    (kind === "schema" && typeof expects === "string") ||
    Object.keys(schema).includes("~standard");
  if (isFromLibrary)
    throw new UsageError(
      "a zod or other library's schema is no JSON Schema; give it as the task's whole schema, or convert it, as with z.toJSONSchema()",
    );
}

/** Throws on what `JSON.stringify` would drop or empty, or would never finish writing. */
export function requirePlainData(schema: unknown): void {
  const sizes = new Map<unknown, number>();
  const sizeOf = (part: unknown): number => {
    const kind = typeof part === "function" ? "Function" : isCompound(part) && tagOf(part);
    if (!kind) return 1;
    if (/^(Function|Promise|Map|Set|RegExp)$/.test(kind))
      throw new UsageError(`a JSON Schema cannot be or hold a ${kind}`);
    if (!sizes.has(part)) {
      if (isObject(part) && "~standard" in part) refuseLibrarySchema(part);
      // An object that holds itself meets this size again.
      sizes.set(part, Infinity);
      sizes.set(
        part,
        Object.values(part as object).reduce((sum: number, each) => sum + sizeOf(each), 1),
      );
    }
    return sizes.get(part)!;
  };
  if (sizeOf(schema) > MAX_PARTS)
    throw new UsageError(
      "it is too large when written out; put what repeats in $defs, and use $ref",
    );
}

const tagOf = (part: unknown) => Object.prototype.toString.call(part).slice("[object ".length, -1);
