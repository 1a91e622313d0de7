import { expect, test } from "vitest";
import { toSchema } from "../../src/validation/schema.ts";

const DRAFT_4 = "http://json-schema.org/draft-04/schema#";
const TEXT = { type: "string" };
const NUMBER = { type: "number" };
const at = ($ref, rest) => ({ properties: { v: { $ref } }, ...rest });
const under = (part, rest) => ({ $schema: DRAFT_4, properties: { v: part }, ...rest });

test.each([
  ["a pointer through a list", at("#/parts/1", { parts: [NUMBER, TEXT] })],
  ["a pointer into an example", at("#/default/a", { default: { a: TEXT } })],
  ["a percent sign that encodes", at("#/$defs/a%20b", { $defs: { "a b": TEXT } })],
  ["a percent sign that does not", at("#/$defs/100%", { $defs: { "100%": TEXT } })],
  ["a key that is itself encoded", at("#/$defs/a%20b", { $defs: { "a%20b": TEXT } })],
  ["a pointer with no #", at("/$defs/a", { $defs: { a: TEXT } })],
  ["a pointer with no first slash", at("#definitions/a", { definitions: { a: TEXT } })],
  ["the document's own address", at("b.json#/$defs/a", { $id: "a/b.json", $defs: { a: TEXT } })],
  ["an id that is no address", at("#/$defs/a", { $id: "http://", $defs: { a: TEXT } })],
  ["a definition named like a keyword", at("#a", { $defs: { enum: { $anchor: "a", ...TEXT } } })],
  ["an id in a schema of no draft", at("name", { definitions: { a: { id: "name", ...TEXT } } })],
  [
    "an id above a reference to the root",
    under({ id: "inner", allOf: [{ $ref: "#/definitions/a" }] }, { definitions: { a: TEXT } }),
  ],
  [
    "an id above a reference to its own definition",
    under(
      { id: "inner", allOf: [{ $ref: "#/definitions/a" }], definitions: { a: TEXT } },
      { definitions: { a: NUMBER } },
    ),
  ],
  [
    "a bundled document whose id its draft does not know",
    {
      properties: {
        v: { id: "inner", allOf: [{ $ref: "#/definitions/a" }], definitions: { a: TEXT } },
      },
    },
  ],
  [
    "a repeated id",
    under(
      { id: "same", allOf: [{ $ref: "#/definitions/a" }], definitions: { a: TEXT } },
      { definitions: { first: { id: "same", definitions: { a: NUMBER } } } },
    ),
  ],
  [
    "broken definitions that nothing uses",
    at("#/$defs/a", { $defs: { a: TEXT, b: { $ref: "gone.json" }, c: { pattern: "(", type: 1 } } }),
  ],
])("resolves %s", async (_what, schema) => {
  const { validate } = toSchema(schema);
  expect(await validate({ v: "a" })).toEqual({ value: { v: "a" } });
  expect(await validate({ v: 1 })).toMatchObject({ errors: [{ code: "string_type", path: "/v" }] });
});

test.each([
  ["only a nested definition", at("#/$defs/a", { $defs: { b: { $defs: { a: TEXT } } } })],
  ["an inherited member", at("#/$defs/constructor", { $defs: {} })],
  ["something that is no schema", at("#/title", { title: "a" })],
  ["two different schemas", at("x", { $defs: { a: { $id: "x", ...TEXT }, b: { $id: "x" } } })],
  ["another file with a like pointer", at("other.json#/$defs/a", { $defs: { a: TEXT } })],
])("refuses a reference that finds %s", (_what, schema) => {
  expect(() => toSchema(schema)).toThrow(/at #\/properties\/v: \$ref .* never fetched/);
});
