// Tells a zod 4 schema that cannot stall. Its checks need no watchdog, whose thread costs more than they do.
import { isObject } from "../support/json.ts";

const PLAIN_TYPES =
  /^(object|array|union|optional|nullable|string|number|boolean|enum|literal|null|any|unknown|never)$/;
const PLAIN_CHECKS =
  /^(greater_than|less_than|multiple_of|number_format|min_length|max_length|length_equals)$/;
/** It also ends a recursive schema, whose unions could take exponential time. */
const MOST_PARTS = 500;

/** Whether it runs no pattern and none of its owner's code, so that its time is linear in the value. */
export function isPlainSchema(root: unknown): boolean {
  const parts = [root];
  for (const part of parts) {
    const definition = definitionOf(part);
    if (!definition || !PLAIN_TYPES.test(String(definition.type))) return false;
    const { shape, element, options, innerType, catchall, checks = [] } = definition;
    const names = [definition, ...(checks as unknown[]).map(definitionOf)].map(
      (each) => each?.check,
    );
    if (names.some((name) => name !== undefined && !PLAIN_CHECKS.test(name as string)))
      return false;
    const inner = [...Object.values(shape ?? {}), element, options, innerType, catchall];
    if (parts.push(...inner.flat().filter(Boolean)) > MOST_PARTS) return false;
  }
  return true;
}

function definitionOf(part: unknown): Record<string, unknown> | undefined {
  const definition = (part as { _zod?: { def?: unknown } } | undefined)?._zod?.def;
  return isObject(definition) ? definition : undefined;
}
