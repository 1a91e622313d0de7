// The keywords that apply other schemas to the same value.
import {
  addAll,
  asserting,
  broke,
  type Check,
  everyCheck,
  type Keyword,
  NO_FAULTS,
  passes,
} from "./check.ts";

/** For a schema that is free to fail: what it evaluated counts only if it passed. */
function attempt(check: Check, value: unknown, evaluated?: Set<string>) {
  const keys = evaluated && new Set<string>();
  const faults = check(value, keys);
  if (passes(faults)) addAll(evaluated, keys);
  return { faults, keys };
}

const union =
  (keyword: "anyOf" | "oneOf"): Keyword<unknown[]> =>
  (parts, schema, { subschema }) => {
    const checks = parts.map(subschema);
    return (value, evaluated) => {
      const failures = [];
      for (const check of checks) {
        const result = attempt(check, value, evaluated);
        if (!passes(result.faults)) failures.push(result);
        else if (keyword === "anyOf" && !evaluated) return NO_FAULTS;
      }
      const fitting = checks.length - failures.length;
      if (fitting > 1 && keyword === "oneOf") return broke(keyword, schema);
      if (fitting > 0) return NO_FAULTS;
      // The value has failed already, and should not also be told to remove its branch's fields.
      for (const { keys } of failures) addAll(evaluated, keys);
      return [{ keyword, schema, path: [], branches: failures.map(({ faults }) => faults) }];
    };
  };

const not: Keyword<unknown> = (part, schema, { subschema }) => {
  const check = subschema(part);
  return asserting("not", schema, (value) => !passes(check(value)));
};

const conditional: Keyword<unknown> = (part, schema, { subschema }) => {
  const condition = subschema(part);
  const [whenMet, otherwise] = [subschema(schema.then ?? true), subschema(schema.else ?? true)];
  return (value, evaluated) =>
    (passes(attempt(condition, value, evaluated).faults) ? whenMet : otherwise)(value, evaluated);
};

export const COMBINING_KEYWORDS = {
  allOf: (parts: unknown[], _schema, { subschema }) => everyCheck(parts.map(subschema)),
  anyOf: union("anyOf"),
  oneOf: union("oneOf"),
  not,
  if: conditional,
} satisfies Record<string, Keyword>;
