// The other validator shares only its formats with ours, and none is generated here.
import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileJsonSchema } from "../../src/validation/json-schema.ts";

const few = (items, minLength = 0) => fc.array(items, { minLength, maxLength: 3 });
const key = fc.constantFrom("a", "b", "", "type", "token", "a/b");
const keys = fc.uniqueArray(key, { maxLength: 2 });
const byKey = (members, names = key) =>
  fc.dictionary(names, members, { maxKeys: 3, noNullPrototype: true });
const number = fc.constantFrom(0, 1, -1, 2, 0.5, 3);
const size = fc.constantFrom(0, 1, 2);
const pattern = fc.constantFrom("^a", "^$", "b$", "^.$", "");
const type = fc.constantFrom("string", "number", "integer", "boolean", "null", "array", "object");

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(number, fc.constantFrom("", "a", "ab", "😀", "0", null, true, false)),
    few(tie("value")),
    byKey(tie("value")),
  ),
}));

const one = (name, argument) => argument.map((given) => ({ [name]: given }));
const each = (names, argument) => names.split(" ").map((name) => one(name, argument));
const merged = (parts) => few(fc.oneof(...parts), 1).map((some) => Object.assign({}, ...some));

function schemas({ isModern, defs }, references) {
  const own = [
    one("type", fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 }))),
    one("const", value),
    one("enum", few(value, 1)),
    one("pattern", pattern),
    one("required", keys),
    one("multipleOf", fc.constantFrom(0.5, 1, 2)),
    one(isModern ? "dependentRequired" : "dependencies", byKey(keys)),
    ...each("uniqueItems deprecated", fc.boolean()),
    ...each("minimum maximum exclusiveMinimum exclusiveMaximum", number),
    ...each("minLength maxLength minItems maxItems minProperties maxProperties", size),
  ];
  const applying = (inner) => [
    ...each("allOf anyOf oneOf", few(inner, 1)),
    ...each("not items additionalProperties propertyNames", inner),
    ...each(`properties properties ${defs}`, byKey(inner)),
    ...each("unevaluatedProperties unevaluatedItems", inner),
    one("patternProperties", byKey(inner, pattern)),
    one(isModern ? "dependentSchemas" : "dependencies", byKey(inner)),
    fc
      .tuple(inner, inner, inner)
      .map((parts) =>
        Object.fromEntries(["if", "then", "else"].map((name, at) => [name, parts[at]])),
      ),
    isModern
      ? fc.record({ prefixItems: few(inner, 1), items: inner })
      : fc.record({ items: few(inner, 1), additionalItems: inner }),
    isModern
      ? fc.record({ contains: inner, minContains: size, maxContains: size })
      : one("contains", inner),
  ];
  return fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.oneof({ arbitrary: merged(own), weight: 5 }, fc.boolean(), ...references),
      { arbitrary: merged([...own, ...applying(tie("schema"))]), weight: 2 },
      { arbitrary: merged(applying(tie("schema"))), weight: 2 },
    ),
  })).schema;
}

const DRAFTS = [
  { uri: "https://json-schema.org/draft/2020-12/schema", isModern: true, defs: "$defs" },
  { uri: "http://json-schema.org/draft-07/schema#", defs: "definitions" },
];

test.each(DRAFTS)("agrees with a second validator on generated cases under $uri", (draft) => {
  const { uri, defs } = draft;
  const references = ["token", "a~1b"].map((name) => fc.constant({ $ref: `#/${defs}/${name}` }));
  const definition = schemas(draft, []);
  const document = fc.record({
    $schema: fc.constant(uri),
    allOf: fc.tuple(schemas(draft, references)),
    [defs]: fc.record({ token: definition, "a/b": definition }),
  });
  const verdicts = { true: 0, false: 0 };
  fc.assert(
    fc.property(document, fc.array(value, { minLength: 20, maxLength: 20 }), (made, values) => {
      const [schema, plain] = JSON.parse(JSON.stringify([made, values]));
      const errorsIn = compileJsonSchema(schema);
      const other = new Validator(schema);
      const expected = plain.map((data) => other.validate(data).valid);
      expect(plain.map((data) => errorsIn(data).length === 0)).toEqual(expected);
      for (const isValid of expected) verdicts[isValid] += 1;
    }),
    { seed: 14, numRuns: Number(process.env.PROPERTY_RUNS ?? 500) },
  );
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(1000);
});
