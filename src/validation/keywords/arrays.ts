// The keywords that look at an array's items.
import { canonical, isCompound } from "../../support/json.ts";
import {
  broke,
  type Check,
  joinedAt,
  type Keyword,
  MAX_FAULTS,
  NO_FAULTS,
  passes,
} from "./check.ts";

/** Applies to each item the check, if any, that `checkAt` has for its index. */
function onItems(checkAt: (index: number, evaluated?: Set<string>) => Check | undefined): Check {
  return (value, evaluated) => {
    if (!Array.isArray(value)) return NO_FAULTS;
    let faults = NO_FAULTS;
    for (let index = 0; index < value.length; index += 1) {
      const check = checkAt(index, evaluated);
      if (!check) continue;
      evaluated?.add(String(index));
      faults = joinedAt(faults, index, check(value[index]));
    }
    return faults;
  };
}

function onItemsAfter(tuple: unknown, check: Check): Check {
  const start = Array.isArray(tuple) ? tuple.length : 0;
  return onItems((index) => (index < start ? undefined : check));
}

const prefixItems: Keyword<unknown[]> = (tuple, _schema, { subschema }) => {
  const checks = tuple.map(subschema);
  return onItems((index) => checks[index]);
};

/** Before 2020-12, a list under `items` was the tuple, and `additionalItems` covered the rest. */
const items: Keyword<unknown> = (each, schema, compiler) =>
  Array.isArray(each)
    ? prefixItems(each, schema, compiler)
    : onItemsAfter(schema.prefixItems, compiler.subschema(each));

const additionalItems: Keyword<unknown> = (each, schema, { subschema }) =>
  Array.isArray(schema.items) ? onItemsAfter(schema.items, subschema(each)) : () => NO_FAULTS;

const unevaluatedItems: Keyword<unknown> = (each, _schema, { subschema }) => {
  const check = subschema(each);
  return onItems((index, evaluated) => (evaluated!.has(String(index)) ? undefined : check));
};

const contains: Keyword<unknown> = (wanted, schema, { subschema }) => {
  const check = subschema(wanted);
  const least = (schema.minContains ?? 1) as number;
  const most = (schema.maxContains ?? Infinity) as number;
  return (value, evaluated) => {
    if (!Array.isArray(value)) return NO_FAULTS;
    let count = 0;
    for (const [index, item] of value.entries()) {
      if (!passes(check(item))) continue;
      evaluated?.add(String(index));
      count += 1;
    }
    if (count < least) return broke("minContains", schema);
    return count > most ? broke("maxContains", schema) : NO_FAULTS;
  };
};

const uniqueItems: Keyword<boolean> = (unique, schema) => (value) => {
  if (!unique || !Array.isArray(value)) return NO_FAULTS;
  const [scalars, compounds] = [new Set(), new Set()];
  let faults = NO_FAULTS;
  for (let index = 0; index < value.length && faults.length < MAX_FAULTS; index += 1) {
    const item: unknown = value[index];
    if (isCompound(item) ? isRepeat(compounds, canonical(item)) : isRepeat(scalars, item))
      faults = [...faults, ...broke("uniqueItems", schema, String(index))];
  }
  return faults;
};

const isRepeat = (seen: Set<unknown>, item: unknown) => seen.size === seen.add(item).size;

export const ARRAY_KEYWORDS = {
  prefixItems,
  items,
  additionalItems,
  unevaluatedItems,
  contains,
  uniqueItems,
} satisfies Record<string, Keyword>;
