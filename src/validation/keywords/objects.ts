// The keywords that look at an object's members. Only its own keys count, never inherited ones.
import { isObject } from "../../support/json.ts";
import {
  broke,
  type Check,
  everyCheck,
  type Faults,
  joined,
  joinedAt,
  type Keyword,
  NO_FAULTS,
  passes,
  type SchemaObject,
} from "./check.ts";

type ObjectCheck = (value: Record<string, unknown>, evaluated?: Set<string>) => Faults;

const onObjects =
  (check: ObjectCheck): Check =>
  (value, evaluated) =>
    isObject(value) ? check(value, evaluated) : NO_FAULTS;

/** Applies `check` to each member whose key `selects` picks. */
function onMembers(
  selects: (key: string, evaluated?: Set<string>) => boolean,
  check: Check,
): Check {
  return onObjects((value, evaluated) => {
    let faults = NO_FAULTS;
    for (const key of Object.keys(value)) {
      if (!selects(key, evaluated)) continue;
      evaluated?.add(key);
      faults = joinedAt(faults, key, check(value[key]));
    }
    return faults;
  });
}

/** Its fault names the object's schema, from which the feedback lists the fields allowed. */
function noOtherField(schema: SchemaObject): Check {
  const faults = broke("false", schema);
  return () => faults;
}

function requiring(keys: string[], schema: SchemaObject): Check {
  return onObjects((value) => {
    let faults = NO_FAULTS;
    for (const key of keys)
      if (!Object.hasOwn(value, key)) faults = joined(faults, broke("required", schema, key));
    return faults;
  });
}

const properties: Keyword<SchemaObject> = (members, schema, { subschema }) => {
  const checks = Object.entries(members).map(([key, member]) => ({
    key,
    check: subschema(member),
    // Draft 3 marks a field as required on the field itself.
    absence: isObject(member) && member.required === true && broke("required", schema, key),
  }));
  return onObjects((value, evaluated) => {
    let faults = NO_FAULTS;
    for (const { key, check, absence } of checks) {
      if (Object.hasOwn(value, key)) {
        evaluated?.add(key);
        faults = joinedAt(faults, key, check(value[key]));
      } else if (absence) faults = joined(faults, absence);
    }
    return faults;
  });
};

const patternProperties: Keyword<SchemaObject> = (members, _schema, { subschema, matcher }) =>
  everyCheck(
    Object.entries(members).map(([pattern, member]) =>
      onMembers(matcher(pattern), subschema(member)),
    ),
  );

const additionalProperties: Keyword<unknown> = (member, schema, { subschema, matcher }) => {
  const listed = new Set(Object.keys(schema.properties ?? {}));
  const matchers = Object.keys(schema.patternProperties ?? {}).map(matcher);
  return onMembers(
    (key) => !listed.has(key) && !matchers.some((matches) => matches(key)),
    member === false ? noOtherField(schema) : subschema(member),
  );
};

const unevaluatedProperties: Keyword<unknown> = (member, schema, { subschema }) =>
  onMembers(
    (key, evaluated) => !evaluated!.has(key),
    member === false ? noOtherField(schema) : subschema(member),
  );

const propertyNames: Keyword<unknown> = (names, schema, { subschema }) => {
  const check = subschema(names);
  const faults = broke("propertyNames", schema);
  return onObjects((value) =>
    Object.keys(value).every((key) => passes(check(key))) ? NO_FAULTS : faults,
  );
};

const dependencies: Keyword<SchemaObject> = (byKey, schema, { subschema }) =>
  everyCheck(
    Object.entries(byKey).map(([key, needed]) => {
      const check = Array.isArray(needed) ? requiring(needed, schema) : subschema(needed);
      return onObjects((value, evaluated) =>
        Object.hasOwn(value, key) ? check(value, evaluated) : NO_FAULTS,
      );
    }),
  );

export const OBJECT_KEYWORDS = {
  required: (keys: string[] | boolean, schema) =>
    requiring(Array.isArray(keys) ? keys : [], schema),
  properties,
  patternProperties,
  additionalProperties,
  unevaluatedProperties,
  propertyNames,
  dependencies,
} satisfies Record<string, Keyword>;
