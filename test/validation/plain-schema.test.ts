import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import { isPlainSchema } from "../../src/validation/plain-schema.ts";

const tree = z.object({
  get children() {
    return z.array(tree);
  },
});

test.each([
  [
    "types and bounds",
    z.object({ a: z.int().min(1), b: z.enum(["x"]).array().max(3).optional() }),
    true,
  ],
  ["a pattern", z.object({ a: z.array(z.string().regex(/^(a+)+$/)) }), false],
  ["a format", z.union([z.email(), z.null()]), false],
  ["a refinement", z.object({}).refine(() => true), false],
  ["a refinement with a context", z.string().superRefine(() => {}), false],
  ["a transform", z.string().transform(Number), false],
  ["a pattern for other keys", z.object({}).catchall(z.string().regex(/a/)), false],
  ["recursion", tree, false],
  ["another library's types", v.string(), false],
])("a schema with %s needs no watchdog: %3$s", (_what, schema, plain) => {
  expect(isPlainSchema(schema)).toBe(plain);
});
