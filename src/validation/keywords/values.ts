// The keywords that look at a value itself, and at none of its members.
import { canonical, isCompound, isObject } from "../../support/json.ts";
import { asserting, type Keyword, NO_FAULTS } from "./check.ts";
import { formatNamed } from "./formats.ts";

export const TYPES: Record<string, (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  number: (value) => typeof value === "number",
  integer: Number.isInteger,
  boolean: (value) => typeof value === "boolean",
  null: (value) => value === null,
  array: Array.isArray,
  object: isObject,
  // Draft 3 had this one, and it lives on in real schemas.
  any: () => true,
};

/** YAML reads the `null` of `type: [string, null]` as no value. OpenAPI writes it as `nullable`. */
export function typesOf({ type, nullable }: Record<string, unknown>): string[] {
  if (type === undefined) return [];
  const named = [type].flat().map((name) => (name ?? "null") as string);
  return nullable === true ? [...new Set([...named, "null"])] : named;
}

const type: Keyword<unknown> = (_names, schema) => {
  const tests = typesOf(schema).map((name) => TYPES[name]!);
  const holds = (value: unknown) => tests.some((test) => test(value));
  return asserting("type", schema, tests.length === 1 ? tests[0]! : holds);
};

function isAmong(allowed: unknown[]): (value: unknown) => boolean {
  const scalars = new Set(allowed.filter((each) => !isCompound(each)));
  const compounds = new Set(allowed.filter(isCompound).map(canonical));
  return (value) =>
    isCompound(value) ? compounds.size > 0 && compounds.has(canonical(value)) : scalars.has(value);
}

const onNumbers =
  (keyword: string, holds: (value: number, bound: number) => boolean): Keyword<number> =>
  (bound, schema) =>
    asserting(keyword, schema, (value) => typeof value !== "number" || holds(value, bound));

/** In draft 4 and OpenAPI 3.0 it is a flag on `inclusive`, and later a bound of its own. */
const exclusive =
  (
    inclusive: string,
    holds: (value: number, bound: number) => boolean,
  ): Keyword<number | boolean> =>
  (given, schema, compiler) => {
    const bound = given === true ? schema[inclusive] : given;
    return typeof bound === "number"
      ? onNumbers(inclusive, holds)(bound, schema, compiler)
      : () => NO_FAULTS;
  };

/** By the decimal digits as written, because 0.3 / 0.1 is not whole in floating point. */
function isMultiple(value: number, divisor: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(divisor)) return value % divisor === 0;
  const [dividend, step] = [decimalOf(value), decimalOf(divisor)];
  const least = Math.min(dividend.exponent, step.exponent);
  const scaled = ({ digits, exponent }: typeof step) => digits * 10n ** BigInt(exponent - least);
  return scaled(dividend) % scaled(step) === 0n;
}

function decimalOf(value: number) {
  const [mantissa = "", exponent] = value.toExponential().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}

/** A string's length is in code points. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string")
    return /[\ud800-\udbff]/.test(value) ? Array.from(value).length : value.length;
  return Array.isArray(value) ? value.length : Object.keys(value as object).length;
}

const atLeast =
  (ofType: string): Keyword<number> =>
  (least, schema) => {
    const applies = TYPES[ofType]!;
    return asserting("minSize", schema, (value) => !applies(value) || sizeOf(value) >= least);
  };

const atMost =
  (ofType: string): Keyword<number> =>
  (most, schema) => {
    const applies = TYPES[ofType]!;
    return asserting("maxSize", schema, (value) => !applies(value) || sizeOf(value) <= most);
  };

const pattern: Keyword<string> = (source, schema, { matcher }) => {
  const matches = matcher(source);
  return asserting("pattern", schema, (value) => typeof value !== "string" || matches(value));
};

const format: Keyword<string> = (name, schema) => {
  const fits = formatNamed(name) ?? (() => true);
  return asserting("format", schema, (value) => typeof value !== "string" || fits(value));
};

export const VALUE_KEYWORDS = {
  type,
  const: (allowed: unknown, schema) => asserting("const", schema, isAmong([allowed])),
  enum: (allowed: unknown[], schema) => asserting("enum", schema, isAmong(allowed)),
  minimum: onNumbers("minimum", (value, bound) => value >= bound),
  maximum: onNumbers("maximum", (value, bound) => value <= bound),
  exclusiveMinimum: exclusive("minimum", (value, bound) => value > bound),
  exclusiveMaximum: exclusive("maximum", (value, bound) => value < bound),
  multipleOf: onNumbers("multipleOf", isMultiple),
  minLength: atLeast("string"),
  maxLength: atMost("string"),
  minItems: atLeast("array"),
  maxItems: atMost("array"),
  minProperties: atLeast("object"),
  maxProperties: atMost("object"),
  pattern,
  format,
} satisfies Record<string, Keyword>;
