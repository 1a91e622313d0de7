// The fields of an input, by the names that people give them.

import { UsageError } from "../support/errors.ts";
import { isObject, parsedOrText } from "../support/json.ts";
import { clip, quote } from "../support/text.ts";
import { memberOf } from "../validation/pointer.ts";

/** A template that is nothing but the input or one field of it, and so may stand for more than text. */
export const WHOLE_FIELD = /^\s*\{\{\s*input(?:\.([^\s|{}[\]]+)|\[["']([^"']+)["']\])?\s*\}\}\s*$/;

/** The name in such a template, which is `""` for the whole input. */
export function wholeFieldIn(template: string): string | undefined {
  const match = WHOLE_FIELD.exec(template);
  return match ? (match[1] ?? match[2] ?? "") : undefined;
}

/** A list from the input. A CSV cell or a flag holds one as JSON text. */
export function listIn(input: unknown, name: string): unknown {
  const given = name === "" ? input : fieldOf(input, name);
  return typeof given === "string" && /^\s*\[/.test(given) ? parsedOrText(given) : given;
}

/** A field by its dotted name. Spreadsheets change the case of headers, so that is forgiven. */
export function fieldOf(input: unknown, name: string): unknown {
  const value = dottedMember(input, name);
  if (value === undefined) throw missingField(input, name);
  return value;
}

/** The member whose key is the whole name, or else the one that its parts lead to. */
export function dottedMember(value: unknown, name: string, step = looseMember): unknown {
  const whole = step(value, name);
  return whole === undefined ? name.split(".").reduce(step, value) : whole;
}

export function looseMember(value: unknown, key: string): unknown {
  const exact = memberOf(value, key);
  if (exact !== undefined || !isObject(value)) return exact;
  const alike = Object.keys(value).filter((each) => each.toLowerCase() === key.toLowerCase());
  return alike.length === 1 ? value[alike[0]!] : undefined;
}

export function missingField(input: unknown, name: string): UsageError {
  const has = isObject(input)
    ? `its fields are ${clip(Object.keys(input).join(", "), 200)}`
    : `it is ${quote(input)}`;
  return new UsageError(`the input has no field "${name}"; ${has}`);
}
