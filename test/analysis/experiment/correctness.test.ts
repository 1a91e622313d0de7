import { expect, test } from "vitest";
import { isCorrect } from "../../../src/analysis/experiment/correctness.ts";

const schemaOf = (properties) => ({ scalar: false, json: { type: "object", properties } });
const JUDGE = schemaOf({
  reason: { type: "string" },
  verdict: { enum: ["pass", "fail"] },
  score: { type: "integer" },
  sure: { type: "boolean" },
});
const VALUE = { reason: "pass", verdict: "fail", score: 4, sure: true };

test.each([
  ["fail", true],
  ["Fail ", true],
  ["pass", false],
  ["4", true],
  [5, false],
  ["TRUE", true],
])("the plain label %j is compared with the one field that takes it", (expected, correct) => {
  expect([VALUE, undefined].map((value) => isCorrect({ expected }, value, JUDGE))).toEqual([
    correct,
    false,
  ]);
});

test.each([
  ["no field", "Canberra", JUDGE],
  ["two fields", 3, schemaOf({ style: { type: "integer" }, facts: { type: "integer" } })],
])("a label that %s could take is refused", (_what, expected, schema) => {
  expect(() => isCorrect({ expected }, VALUE, schema)).toThrow("name the field");
});

test("text that the prompt shows is a reference, and no expectation", () => {
  expect(isCorrect({ expected: "Canberra" }, VALUE, JUDGE, true)).toBeUndefined();
});
