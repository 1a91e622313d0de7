import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { checkReply, defineTask } from "../../src/index.ts";
import { toSchema } from "../../src/validation/schema.ts";
import { refuseSlipsIn } from "../../src/validation/slips.ts";

const GRADE = { type: "object", properties: { verdict: { enum: ["pass", "fail"] } } };
const carrying = defineTask({ name: "t", model: () => "", prompt: "-", schemaFrom: "schema" });

test.each([
  { name: "grade", strict: true, schema: GRADE },
  { type: "json_schema", json_schema: { name: "grade", schema: GRADE } },
  { format: { type: "json_schema", name: "grade", schema: GRADE } },
  { name: "grade", description: "Grades.", parameters: GRADE },
  { type: "function", function: { name: "grade", parameters: GRADE } },
  { name: "grade", input_schema: GRADE },
  { $schema: "https://json-schema.org/draft/2020-12/schema", name: "grade", schema: GRADE },
  { type: "object", name: "grade", parameters: GRADE },
  { Grade: GRADE },
  { name: "grade", inputSchema: GRADE, outputSchema: { type: "string" } },
])("shows and checks the schema inside %j", async (schema) => {
  expect(toSchema(schema).json).toEqual(GRADE);
  const checked = await checkReply(carrying, '{"verdict": "maybe"}', { input: { schema } });
  expect(checked.error).toMatchObject({ code: "enum", path: "/verdict" });
});

test.each([true, {}, { title: "Anything" }, { ...GRADE, parameters: { type: "string" } }])(
  "leaves %j as it is",
  (schema) => {
    expect(toSchema(schema).json).toBe(schema);
  },
);

test.each([
  ["fields with no object round them", { verdict: { type: "string" } }],
  ["fields with the names of types", { id: "string", age: "integer" }],
  ["an example of the answer", { verdict: "pass" }],
  ["a wrapper whose schema is text", { name: "grade", schema: JSON.stringify(GRADE) }],
  ["a tool with a keyword outside", { name: "grade", parameters: GRADE, required: ["verdict"] }],
  ["a field that is an object, with none round it", { grade: GRADE }],
  ["a list of tools", [{ name: "grade", parameters: GRADE }]],
  ["zod's shape with no z.object", { verdict: z.string() }],
  ["zod inside JSON Schema", { type: "object", properties: { a: z.string().max(1) } }],
  ["zod inside a wrapper", { name: "grade", parameters: z.object({ a: z.string() }) }],
  ["a promise", Promise.resolve(GRADE)],
  ["a function", () => GRADE],
  ["a constructor as a field", { properties: { a: String } }],
])("refuses %s", (_what, schema) => {
  expect(() => toSchema(schema)).toThrow(expect.objectContaining({ name: "UsageError" }));
});

test.each([
  ["zod", z.object({ a: z.string() })],
  ["zod's enum", z.enum(["a"])],
  ["zod/mini", mini.object({ a: mini.string() })],
  ["zod 3", z3.object({ a: z3.string() })],
  ["valibot", v.object({ a: v.string() })],
])("refuses %s through schemaFrom, also once it has travelled as JSON", (_library, schema) => {
  for (const input of [{ schema }, JSON.parse(JSON.stringify({ schema }))])
    expect(() => carrying.schemaFor(input)).toThrow(/field "schema": .*toJSONSchema/);
});

test("takes what z.toJSONSchema makes through schemaFrom", () => {
  const schema = z.toJSONSchema(z.object({ a: z.string() }));
  expect(carrying.schemaFor({ schema }).json).toMatchObject({ required: ["a"] });
});

test.each([
  ["date", z.object({ at: z.date() })],
  ["date", z.object({ at: z.array(z.coerce.date().nullable()) })],
  ["date", z.object({ at: z.date().transform(String) })],
  ["date", z.object({ at: z.string().pipe(z.coerce.date()) })],
  ["bigint", z.object({ at: z.lazy(() => z.union([z.null(), z.bigint()])) })],
  ["map", mini.object({ at: mini.map(mini.string(), mini.string()) })],
  ["instance", z.object({ at: z.instanceof(URL) })],
  ["set", z3.object({ at: z3.array(z3.set(z3.string())).refine(Boolean) })],
  ["date", v.object({ at: v.optional(v.pipe(v.date(), v.minValue(new Date(0)))) })],
])("refuses a %s at definition (%#)", (type, schema) => {
  expect(() => toSchema(schema)).toThrow(`JSON cannot hold the ${type} at "/at"`);
});

const toText = (date) => date.toISOString();
test.each([
  z.coerce.date().transform(toText),
  z.preprocess((text) => new Date(text), z.date()).transform(toText),
  z3.preprocess((text) => new Date(text), z3.date()).transform(toText),
  v.pipe(v.string(), v.toDate(), v.date(), v.transform(toText)),
])("takes a date that lives only between two steps (%#)", async (schema) => {
  expect(await toSchema(schema).validate("2027-01-02")).toEqual({
    value: "2027-01-02T00:00:00.000Z",
  });
});

test.each([
  [{ type: "object", requierd: ["a"] }, 'did you mean "required"'],
  [{ items: { $ref: "#/$defs/a" }, $defs: { a: { min_length: 1 } } }, 'did you mean "minLength"'],
  [{ name: "a", schema: { type: "integer", max: 1 } }, 'did you mean "maximum"'],
  [{ type: "string", format: "datetime" }, 'did you mean "date-time"'],
  [{ $schema: "http://json-schema.org/draft-07/schema#", prefixItems: [] }, "nothing in draft 7"],
  [{ $defs: {}, verdict: "pass or fail" }, "it checks nothing"],
])("a typed schema may not have the slip in %j, but another's may", (schema, message) => {
  expect(() => refuseSlipsIn(schema, "task.yaml")).toThrow(message);
  expect(() => carrying.schemaFor({ schema })).not.toThrow();
});

test("a typed schema may have extensions, and fields named like slips", () => {
  const properties = { requierd: { type: "string", format: "uuid4", example: "a", note: "b" } };
  expect(() => refuseSlipsIn({ properties, "x-type": 1, unit: "m" }, "task.yaml")).not.toThrow();
});

test.each([
  { $schema: "http://json-schema.org/draft-04/schema#", contains: ["a"], minContains: "one" },
  { type: "object", patternProperties: [], properties: [] },
])("loads %j, whose odd keywords could forbid nothing", (schema) => {
  expect(() => toSchema(schema)).not.toThrow();
});

test.each(["#/", "Node", "http://json-schema.org/schema#"])(
  "follows the loose $ref %s",
  async ($ref) => {
    const node = { type: "object", properties: { next: { $ref } } };
    const schema = toSchema({ ...node, definitions: { Node: node } });
    expect(await schema.validate({ next: {} })).toEqual({ value: { next: {} } });
    expect(await schema.validate({ next: 1 })).toMatchObject({ errors: [{ path: "/next" }] });
  },
);
