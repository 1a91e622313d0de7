import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { compileJsonSchema } from "../../src/validation/json-schema.ts";
import { toSchema } from "../../src/validation/schema.ts";
import { model } from "../helpers/fixtures.ts";

const SUITE = JSON.parse(
  gunzipSync(readFileSync(new URL("../json-schema-suite/required.json.gz", import.meta.url))),
);
const DRAFTS = {
  draft4: "http://json-schema.org/draft-04/schema#",
  draft6: "http://json-schema.org/draft-06/schema#",
  draft7: "http://json-schema.org/draft-07/schema#",
  "draft2019-09": "https://json-schema.org/draft/2019-09/schema",
  "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
};

/** Groups whose schemas live on the suite's own server, which mendloop would have to fetch. */
const isRemote = (file, { description, schema }) =>
  /^(refRemote|vocabulary)/.test(file) ||
  /detached \$dynamicAnchor|strict-tree|extendible/.test(description + JSON.stringify(schema));

test.each(Object.keys(DRAFTS))("agrees with the JSON Schema Test Suite on %s", (draft) => {
  const wrong = [];
  let count = 0;
  for (const [file, text] of Object.entries(SUITE[draft])) {
    for (const group of JSON.parse(text).filter((each) => !isRemote(file, each))) {
      const schema =
        typeof group.schema === "boolean"
          ? group.schema
          : { $schema: DRAFTS[draft], ...group.schema };
      for (const { description, data, valid } of group.tests) {
        // 2020-12 leaves asserting formats to the implementation, and mendloop asserts them.
        if (description.includes("only an annotation by default")) continue;
        count += 1;
        try {
          if ((compileJsonSchema(schema)(data).length === 0) !== valid)
            wrong.push(`${file}: ${group.description}: ${description}`);
        } catch (error) {
          wrong.push(`${file}: ${group.description}: ${error.message}`);
        }
      }
    }
  }
  expect([...new Set(wrong)]).toEqual([]);
  expect(count).toBeGreaterThan(500);
});

const errorsOf = async (schema, value) => (await toSchema(schema).validate(value)).errors ?? [];
const codesOf = async (schema, value) =>
  (await errorsOf(schema, value)).map(({ code, path }) => `${code} ${path}`).toSorted();

const LIBRARIES = {
  "JSON Schema": {
    type: "object",
    properties: {
      n: { type: "integer", minimum: 1 },
      s: { type: "string" },
      b: { type: "boolean" },
      e: { enum: ["a", "b"] },
      l: { type: "array", items: { type: "number" } },
    },
    required: ["n", "s", "b", "e", "l"],
  },
  zod: z.object({
    n: z.int().min(1),
    s: z.string(),
    b: z.boolean(),
    e: z.enum(["a", "b"]),
    l: z.array(z.number()),
  }),
  "zod/mini": mini.object({
    n: mini.int().check(mini.minimum(1)),
    s: mini.string(),
    b: mini.boolean(),
    e: mini.enum(["a", "b"]),
    l: mini.array(mini.number()),
  }),
  "zod 3": z3.object({
    n: z3.number().int().min(1),
    s: z3.string(),
    b: z3.boolean(),
    e: z3.enum(["a", "b"]),
    l: z3.array(z3.number()),
  }),
  valibot: v.object({
    n: v.pipe(v.number(), v.integer(), v.minValue(1)),
    s: v.string(),
    b: v.boolean(),
    e: v.picklist(["a", "b"]),
    l: v.array(v.number()),
  }),
};

test.each(Object.keys(LIBRARIES))("%s gives the same codes as the others", async (library) => {
  const schema = LIBRARIES[library];
  expect(await codesOf(schema, { n: 0, s: 1, b: "true", e: "A", l: [1, "2"] })).toEqual([
    "bool_type /b",
    "enum /e",
    "number_type /l/1",
    "string_type /s",
    "too_small /n",
  ]);
  expect(await codesOf(schema, { n: 1.5, b: true, e: 7, l: {} })).toEqual([
    "array_type /l",
    "enum /e",
    "int_type /n",
    "missing /s",
  ]);
  expect(await codesOf(schema, { n: "500", s: "", b: true, e: "a", l: [] })).toEqual([
    "int_type /n",
  ]);
});

test.each([
  [{ enum: ["dev", "train"] }, "Dev", 'Expected one of "dev", "train", got "Dev".'],
  [
    { type: "integer", minimum: 1, maximum: 9 },
    10,
    "Expected integer at least 1 and at most 9, got 10.",
  ],
  [
    { $ref: "#/$defs/n", maximum: 5, $defs: { n: { type: "integer" } } },
    9,
    "Expected integer at most 5, got 9.",
  ],
  [
    { type: "string", format: "date" },
    "1/2/24",
    'Expected string in the format "date", got "1/2/24".',
  ],
  [
    { type: "string", maxLength: 2 },
    "abc",
    'Expected string with maxLength 2, got "abc" (length 3).',
  ],
  [{ anyOf: [{ const: "a" }, { const: 1 }] }, "b", 'Expected "a" or 1, got "b".'],
  [{ anyOf: [{ type: "integer" }, { type: "null" }] }, "1", 'Expected integer, got "1".'],
  [
    { required: ["k"], properties: { k: { $ref: "#/$defs/k" } }, $defs: { k: { enum: [1, 2] } } },
    {},
    "This required field is missing. Expected one of 1, 2.",
  ],
  [
    { properties: { a: {} }, additionalProperties: false },
    { _id: 1 },
    "This field is not allowed. Remove it. The fields are a.",
  ],
  [
    { uniqueItems: true },
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ],
    '{"b":2,"a":1} is already in the list.',
  ],
])("says what %j allows", async (schema, value, message) => {
  expect((await errorsOf(schema, value)).map((error) => error.message)).toEqual([message]);
});

test("a library that gives no JSON Schema still gets the usual codes", async () => {
  const schema = v.object({ s: v.string(), e: v.picklist(["a"]), m: v.boolean() });
  expect(await codesOf(schema, { s: 1, e: "b" })).toEqual([
    "enum /e",
    "missing /m",
    "string_type /s",
  ]);
});

test("points into the branch of a union that the tag selects", async () => {
  const shape = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("dot") }),
    z.object({ kind: z.literal("box"), side: z.int() }),
  ]);
  expect(await codesOf(z.object({ shape }), { shape: { kind: "box", side: "2" } })).toEqual([
    "int_type /shape/side",
  ]);
});

test("names the tags of a union where none fits", async () => {
  const schema = { oneOf: ["a", "b"].map((tag) => ({ properties: { tag: { const: tag } } })) };
  expect(await errorsOf(schema, { tag: "c" })).toEqual([
    { code: "enum", message: 'Expected one of "a", "b", got "c".', path: "/tag" },
  ]);
});

test("gives the suite's verdicts when its keys are ones that every object inherits", () => {
  const wrong = [];
  for (const [file, text] of Object.entries(SUITE["draft2020-12"])) {
    if (!/^(propert|additionalProp|required|dependent|unevaluatedProp|allOf|oneOf)/.test(file))
      continue;
    const renamed = text
      .replaceAll('"foo"', '"valueOf"')
      .replaceAll('"bar"', '"isPrototypeOf"')
      .replaceAll('"quux"', '"hasOwnProperty"');
    for (const { description, schema, tests } of JSON.parse(renamed)) {
      if (/pattern|Length|\$ref/i.test(JSON.stringify(schema))) continue;
      const errorsIn = compileJsonSchema(schema);
      if (tests.some(({ data, valid }) => (errorsIn(data).length === 0) !== valid))
        wrong.push(description);
    }
  }
  expect(wrong).toEqual([]);
});

test("a deep value under a recursive union, and a list of many errors, are no trouble", async () => {
  const branch = (op) => ({
    type: "object",
    properties: { op: { const: op }, arg: { $ref: "#" } },
    required: ["op", "arg"],
  });
  const schema = { oneOf: [{ type: "integer" }, ...["neg", "abs", "not"].map(branch)] };
  const nested = (leaf) => Array.from({ length: 60 }).reduce((arg) => ({ op: "neg", arg }), leaf);
  expect(await codesOf(schema, nested(1))).toEqual([]);
  expect(await codesOf(schema, nested("1"))).toEqual([`union ${"/arg".repeat(60)}`]);
  expect(await errorsOf({ items: { type: "integer" } }, Array(200_000).fill("a"))).toHaveLength(31);
});

test("escapes keys in paths", async () => {
  const schema = {
    properties: { "a/b": { properties: { "c~": { type: "string" } }, required: ["d/"] } },
  };
  expect(await codesOf(schema, { "a/b": { "c~": 1 } })).toEqual([
    "missing /a~1b/d~1",
    "string_type /a~1b/c~0",
  ]);
});

test("keeps a refinement's own message", async () => {
  const [error] = await errorsOf(
    z.object({ n: z.int().refine(async (n) => n % 2 === 0, "must be even") }),
    { n: 3 },
  );
  expect(error).toEqual({ code: "custom", message: "must be even (got 3)", path: "/n" });
});

test.each([
  ["unknown keywords and formats", { type: "string", "x-order": 1, format: "colour" }, "a", 1],
  ["a pattern that is not valid in Unicode mode", { pattern: "^[\\w-.]+\\_$" }, "a-b_", "a b"],
  ["draft 4 bounds with no $schema", { minimum: 1, exclusiveMinimum: true }, 2, 1],
  ["a tuple with no $schema", { items: [{ type: "string" }] }, ["a", 1], [1]],
  [
    "definitions with no $schema",
    { $ref: "#/definitions/a", definitions: { a: { type: "null" } } },
    null,
    1,
  ],
  ["formats, which the empty string does not meet", { format: "date" }, "2027-01-02", ""],
  ["objects in an enum, in any key order", { enum: [{ x: 1, y: 2 }] }, { y: 2, x: 1 }, { x: 1 }],
  ["YAML's bare null as a type", { type: ["string", null] }, null, 1],
  [
    "a lenient pattern of keys",
    { patternProperties: { "^[\\w-.]+$": { type: "null" } } },
    { a: null },
    { a: 1 },
  ],
  ["OpenAPI's nullable", { type: "string", nullable: true }, "a", 1],
])("takes %s", async (_what, schema, good, bad) => {
  expect(await errorsOf(schema, good)).toEqual([]);
  expect(await errorsOf(schema, bad)).not.toEqual([]);
});

test("refuses a remote $ref without fetching it", async () => {
  const server = await model([]);
  expect(() => toSchema({ properties: { a: { $ref: `${server.origin}/a.json` } } })).toThrow(
    /never fetched/,
  );
  expect(server.requests).toEqual([]);
});

test.each([
  { type: "strng" },
  { properties: { a: { required: "b" } } },
  { items: { $ref: "#/$defs/gone" } },
  { pattern: "(" },
])("refuses the broken schema %j", (schema) => {
  expect(() => toSchema(schema)).toThrow(expect.objectContaining({ name: "UsageError" }));
});

const tree3 = z3.object({
  name: z3
    .string()
    .trim()
    .refine((name) => name !== "no")
    .transform((name) => name.length),
  mail: z3.string().email().optional(),
  pair: z3.tuple([z3.string(), z3.number().positive()]).nullish(),
  kids: z3.lazy(() => z3.array(tree3)).default([]),
});
const treeV = v.object({
  name: v.pipe(
    v.string(),
    v.trim(),
    v.check((name) => name !== "no"),
    v.transform((name) => name.length),
  ),
  mail: v.optional(v.pipe(v.string(), v.email())),
  pair: v.nullish(v.tuple([v.string(), v.pipe(v.number(), v.gtValue(0))])),
  kids: v.optional(v.array(v.lazy(() => treeV)), []),
});

test.each([
  ["zod 3", tree3],
  ["valibot", treeV],
])(
  "a %s schema with recursion, transforms and refinements is shown to the model and still decides",
  async (_library, tree) => {
    const { json, validate } = toSchema(tree);
    expect(json).toMatchObject({ properties: { name: { type: "string" } }, required: ["name"] });
    expect(await validate({ name: " abc ", stray: 1, kids: [{ name: "x" }] })).toEqual({
      value: { name: 3, kids: [{ name: 1, kids: [] }] },
    });
    expect(await codesOf(tree, { name: "no" })).toEqual(["custom /name"]);
    expect(await codesOf(tree, { name: "a", kids: [{ name: 1, pair: ["a", 0] }] })).toEqual([
      "string_type /kids/0/name",
      "too_small /kids/0/pair/1",
    ]);
  },
);
