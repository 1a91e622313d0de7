// json-schema-library's drafts, corrected where it departs from the specification or is superlinear.
import {
  type Draft,
  draft04,
  draft06,
  draft07,
  draft2019,
  draft2020,
  extendDraft,
  type JsonError,
  type JsonSchemaValidatorParams,
  type Keyword,
  type SchemaNode,
  settings,
  type ValidationReturnType,
} from "json-schema-library";
import { formats } from "json-schema-library/formats";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { canonical, isObject } from "../support/json.ts";

type Validate = (params: JsonSchemaValidatorParams) => ValidationReturnType;

// By default a property named `_id` gets past `additionalProperties: false`.
settings.propertyBlacklist.length = 0;

const MAY_BE_EMPTY = /^(json-pointer|regex|[ui]ri-reference|uri-template)$/;

/** What each `$ref` made of each object or array, during one validation. */
let verdicts: Map<unknown, Map<unknown, ValidationReturnType>> | undefined;

/** Without this, a recursive union visits each level once for every branch of every level above. */
export function rememberingRefs<T>(validation: () => T): T {
  verdicts = new Map();
  try {
    return validation();
  } finally {
    verdicts = undefined;
  }
}

/** For keywords that would take an inherited member, such as `valueOf`, for one that is present. */
function onOwnMembers(original: Validate): Validate {
  return ({ data, ...params }) =>
    original({ ...params, data: isObject(data) ? Object.assign(Object.create(null), data) : data });
}

const CORRECTIONS: Record<string, (original: Validate, draft: Draft) => Validate> = {
  $ref: (original) => (params) => {
    const { node, data } = params;
    if (!verdicts || node.$ref === undefined || typeof data !== "object" || data === null)
      return original(params);
    const byRef = verdicts.get(data) ?? new Map<unknown, ValidationReturnType>();
    verdicts.set(data, byRef);
    if (!byRef.has(node.$ref)) byRef.set(node.$ref, capped(original(params)));
    return byRef.get(node.$ref);
  },

  dependentRequired: onOwnMembers,
  dependencies: onOwnMembers,

  // The original compares every pair.
  uniqueItems:
    () =>
    ({ node, data, pointer }) => {
      const seen = new Set<string>();
      const items: unknown[] = Array.isArray(data) ? data : [];
      const index = items.findIndex((item) => seen.size === seen.add(canonical(item)).size);
      const where = { pointer: `${pointer}/${index}`, schema: node.schema, value: items[index] };
      return index === -1 ? undefined : node.createError("unique-items-error", where);
    },

  // The original minds the order of an object's keys.
  enum: (original) => (params) => {
    const { node, data } = params;
    const text = typeof data === "object" && canonical(data);
    const listed = text && (node.schema.enum as unknown[]).some((each) => canonical(each) === text);
    return listed ? undefined : original(params);
  },

  // The original lets the empty string pass every format.
  format: (original, draft) => (params) => {
    const { node, data, pointer } = params;
    const name = String(node.schema.format);
    const wronglyEmpty =
      data === "" && Object.hasOwn(draft.formats, name) && !MAY_BE_EMPTY.test(name);
    return wronglyEmpty
      ? node.createError("format-date-error", { pointer, schema: node.schema, value: data })
      : original(params);
  },
};

/** The library spreads lists of errors as arguments, which overflows the stack on a long one. */
const capped = (result: ValidationReturnType) =>
  Array.isArray(result) ? result.slice(0, 4 * MAX_ERRORS) : result;

function corrected(keyword: Keyword, draft: Draft): Keyword {
  const original = keyword.validate as Validate | undefined;
  if (!original) return keyword;
  const validate = CORRECTIONS[keyword.keyword]?.(original, draft) ?? original;
  return {
    ...keyword,
    parse(node) {
      const problems = keyword.parse?.(node);
      ownKeysOnly(node);
      return problems;
    },
    validate(params) {
      // A node that is merged from others has new tables.
      ownKeysOnly(params.node);
      return capped(validate(params));
    },
  };
}

/** The library looks a value's keys up in these tables, and would find `constructor` in each. */
function ownKeysOnly({ properties, dependentSchemas, dependentRequired }: SchemaNode): void {
  for (const byKey of [properties, dependentSchemas, dependentRequired])
    if (byKey) dropPrototype(byKey);
}

/** A schema for the key `__proto__` has been stored as the prototype, and becomes a member. */
function dropPrototype(byKey: Record<string, unknown>): void {
  const prototype: unknown = Object.getPrototypeOf(byKey);
  if (prototype === null) return;
  Object.setPrototypeOf(byKey, null);
  if (prototype !== Object.prototype) byKey["__proto__"] = prototype;
}

/** Messages are written in explain.ts; rendering the library's too would copy each value seen. */
function unrendered({ errors }: Draft): Draft["errors"] {
  const codes = Object.keys(errors).filter(
    (code) => code.endsWith("-error") && code !== "schema-error",
  );
  return Object.fromEntries(
    codes.map((code) => [
      code,
      (data: JsonError["data"]): JsonError => ({ type: "error", code, message: "", data }),
    ]),
  );
}

export const DRAFTS = [draft04, draft06, draft07, draft2019, draft2020].map((plain): Draft => {
  const draft = extendDraft(plain, { formats, errors: unrendered(plain) });
  return { ...draft, keywords: draft.keywords.map((keyword) => corrected(keyword, draft)) };
});
