// Advice for the slips that a model does not see from "expected this, got that" alone.
import type { Issue } from "../contract/outcome.ts";
import { isObject } from "../support/json.ts";
import { formatNamed } from "./keywords/formats.ts";
import { keysOf, memberOf, valueAt } from "./pointer.ts";

/** A sentence with a space before it, or nothing. */
export function formatHint(format: unknown, seen: unknown): string {
  if (typeof seen !== "string" || (format !== "date-time" && format !== "time")) return "";
  const fits = formatNamed(format)!;
  if (fits(seen)) return "";
  const example = `${format === "time" ? "" : "2031-12-25T"}09:30:00Z`;
  return /\d\d:\d\d(:\d\d(\.\d+)?)?$/.test(seen) && !/:\d\d(\.\d+)?[+-]\d\d:\d\d$/.test(seen)
    ? ` It lacks its time zone, such as Z for UTC. The form is ${example}.`
    : ` The form is ${example}, with the time zone at the end.`;
}

/**
 * Says of each null that is not allowed whether its field may be left out. Any part of a schema can
 * require a field, so this is found by checking the value again without those fields.
 */
export function withNullHints<Value>(
  errors: Issue[],
  value: Value,
  errorsIn: (value: Value) => Issue[],
): Issue[] {
  const nulls = errors.filter(
    ({ code, path }) =>
      code !== "extra" && path && valueAt(value, path) === null && isObject(parentOf(value, path)),
  );
  if (nulls.length === 0) return errors;
  const without = structuredClone(value);
  for (const { path } of nulls)
    Reflect.deleteProperty(parentOf(without, path) as object, keysOf(path).at(-1)!);
  const remaining = errorsIn(without);
  const isOptional = ({ path }: Issue) =>
    !remaining.some((other) => `${path}/`.startsWith(`${other.path}/`));
  return errors.map((error) =>
    nulls.includes(error) && isOptional(error)
      ? {
          ...error,
          message: `${error.message} This field is optional: leave it out instead of null.`,
        }
      : error,
  );
}

const parentOf = (value: unknown, path: string) =>
  keysOf(path).slice(0, -1).reduce(memberOf, value);
