import type { JsonSchema } from "../../contract/messages.ts";
import { UsageError } from "../../support/errors.ts";
import { canonical, isObject, parsedOrText } from "../../support/json.ts";
import { quote } from "../../support/text.ts";
import { looseMember } from "../../task/fields.ts";
import { typesOf } from "../../validation/keywords/values.ts";
import { memberOf } from "../../validation/pointer.ts";
import { shapeOf } from "../../validation/shape.ts";
import { partsOf, subschemasAt } from "../../validation/subschemas.ts";

/**
 * Whether a value is the answer that its item expects, or `undefined` if the item expects none. An
 * item gives either `expected`, which is the value, some of its fields or a plain label, or `answers`,
 * each field's acceptable values, where `""` means that the field may be left out.
 * `expectedIsShown` says that the prompt reads `expected`, so that it may be a reference text instead.
 */
export function isCorrect(
  item: unknown,
  value: unknown,
  { scalar, json }: { scalar: boolean; json: JsonSchema },
  expectedIsShown = false,
): boolean | undefined {
  const expected = looseMember(item, "expected") ?? "";
  const label = fromCell(expected);
  if (expected !== "") {
    if (scalar || typeof label === "object") return expected === value || matches(label, value);
    if (!expectedIsShown) return plain(memberOf(value, fieldFor(label, json))) === plain(label);
  }
  const answers = fromCell(looseMember(item, "answers"));
  return isObject(answers) ? acceptable(answers, value) : undefined;
}

const plain = (label: unknown) => JSON.stringify(label)?.replaceAll('"', "").trim().toLowerCase();

/** The one field that could hold a plain label. */
function fieldFor(label: unknown, json: JsonSchema): string {
  const fields = [...shapeOf(json).keys].map((key) => ({
    key,
    parts: partsOf(json, subschemasAt(json, [key])),
  }));
  const lists = (part: Record<string, unknown>) =>
    [part.enum, part.const].flat().some((each) => plain(each) === plain(label));
  const isOfType = (part: Record<string, unknown>) =>
    !part.enum &&
    typesOf(part).some((type) => (type === "integer" ? "number" : type) === typeof label);
  for (const holds of typeof label === "string" && fields.length > 1
    ? [lists]
    : [lists, isOfType]) {
    const [only, ...others] = fields.filter(({ parts }) => parts.some(holds));
    if (only && others.length === 0) return only.key;
  }
  throw new UsageError(
    `expected: no one field of the schema takes ${quote(label)}; name the field, as in {"${fields.at(-1)?.key ?? "verdict"}": ${quote(label)}}`,
  );
}

/** A CSV cell holds its value as text. */
function fromCell(cell: unknown): unknown {
  if (typeof cell !== "string") return cell;
  return parsedOrText(cell.replace(/^(true|false)$/i, (word) => word.toLowerCase()));
}

function matches(expected: unknown, value: unknown): boolean {
  if (!isObject(expected) || !isObject(value)) return canonical(expected) === canonical(value);
  return Object.entries(expected).every(([key, part]) => matches(part, value[key]));
}

function acceptable(answers: Record<string, unknown>, value: unknown): boolean {
  if (!isObject(value) || Object.keys(value).some((key) => !Object.hasOwn(answers, key)))
    return false;
  return Object.entries(answers).every(([key, choices]) =>
    (Array.isArray(choices) ? choices : [choices]).some((choice) =>
      key in value ? isChoice(choice, value[key]) : choice === "",
    ),
  );
}

function isChoice(choice: unknown, value: unknown): boolean {
  if (isObject(choice)) return acceptable(choice, value);
  if (!Array.isArray(choice) || !Array.isArray(value)) return choice === value;
  return (
    choice.length === value.length && choice.every((part, index) => isChoice(part, value[index]))
  );
}
