import { expect, test } from "vitest";
import { z } from "zod";
import { nativeSchema } from "../../src/models/native-schema.ts";
import { toSchema } from "../../src/validation/schema.ts";

const messagesOf = async (schema, value) =>
  ((await toSchema(schema).validate(value)).errors ?? []).map(({ message }) => message);
const TEXT = { type: "string" };

test.each([
  [{ type: "string", format: "date-time" }, "2027-01-02T10:00:00"],
  [{ anyOf: [{ format: "time" }, { type: "null" }] }, "10:00:00.5"],
  [z.iso.datetime(), "2027-01-02T10:00:00"],
])("says that a time lacks its zone (%#)", async (schema, value) => {
  expect((await messagesOf(schema, value))[0]).toContain("lacks its time zone");
});

test("does not say so of one that has it", async () => {
  const [message] = await messagesOf({ format: "date-time" }, "2027-01-02 10:00:00+01:00");
  expect(message).toMatch(/got "[^"]+"\. The form is/);
});

test.each([
  [{ properties: { a: TEXT } }, true],
  [{ properties: { a: { enum: ["x"] } } }, true],
  [z.object({ a: z.string().optional() }), true],
  [z.object({ a: z.string() }), false],
  [{ properties: { a: TEXT }, required: ["a"] }, false],
  [{ allOf: [{ properties: { a: TEXT } }, { required: ["a"] }] }, false],
])("offers to leave out a null only where the field is optional (%#)", async (schema, optional) => {
  const [message] = await messagesOf(schema, { a: null });
  expect(message.includes("leave it out")).toBe(optional);
});

test.each([
  [{ type: "string", nullable: true }, true],
  [{ $ref: "#/$defs/text", nullable: true }, true],
  [{ allOf: [{ $ref: "#/$defs/text" }], nullable: true }, true],
  [{ type: "string", enum: ["a", null], nullable: true }, true],
  [{ type: "string", enum: ["a"], nullable: true }, false],
  [{ type: "string", nullable: false }, false],
])("reads OpenAPI's %j", async (part, takesNull) => {
  const schema = { items: part, $defs: { text: TEXT } };
  expect((await messagesOf(schema, [null, "a"])).length === 0).toBe(takesNull);
  expect(await messagesOf(schema, [1])).toHaveLength(1);
});

test("a provider that holds the reply to the schema lets a nullable field be null", () => {
  const schema = { type: "object", properties: { a: { ...TEXT, nullable: true } } };
  expect(nativeSchema(schema, "openai").schema.properties.a).toEqual({
    anyOf: [TEXT, { type: "null" }],
  });
});
