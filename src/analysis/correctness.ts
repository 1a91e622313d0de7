import { canonical, isObject } from "../support/json.ts";
import { looseMember } from "../task/fields.ts";
import type { Shape } from "../validation/shape.ts";

/**
 * Whether a value is the answer that its item expects, or `undefined` if the item expects none. An
 * item gives either `expected`, the value or some of its fields, or `answers`, each field's
 * acceptable values, where `""` means that the field may be left out.
 */
export function isCorrect(
  item: unknown,
  value: unknown,
  { scalar }: Pick<Shape, "scalar">,
): boolean | undefined {
  const expected = looseMember(item, "expected");
  // Text beside an answer that is an object is a reference for the prompt, not an expectation.
  const comparable = scalar || typeof fromCell(expected) === "object";
  if (expected !== undefined && expected !== "" && comparable)
    return expected === value || matches(fromCell(expected), value);
  const answers = fromCell(looseMember(item, "answers"));
  return isObject(answers) ? acceptable(answers, value) : undefined;
}

/** A CSV cell holds its value as text. */
function fromCell(cell: unknown): unknown {
  try {
    return typeof cell === "string"
      ? JSON.parse(cell.replace(/^(true|false)$/i, (word) => word.toLowerCase()))
      : cell;
  } catch {
    return cell;
  }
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
