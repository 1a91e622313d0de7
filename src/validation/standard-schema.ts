import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Issue } from "../contract/outcome.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { quote } from "../support/text.ts";
import { typeCode } from "./explain.ts";
import { toPointer, valueAt } from "./pointer.ts";

export function isStandardSchema(schema: unknown): schema is StandardSchemaV1 {
  return schema instanceof Object && "~standard" in schema;
}

/**
 * A library's issues under mendloop's codes. `fromJsonSchema` is what the equivalent JSON Schema
 * found: it speaks for every place it covers, so that codes do not depend on the library.
 */
export function issuesOf(
  libraryIssues: readonly StandardSchemaV1.Issue[],
  fromJsonSchema: Issue[],
  value: unknown,
): Issue[] {
  const issues = libraryIssues.slice(0, MAX_ERRORS + 1).flatMap((issue) => {
    const path = toPointer(
      issue.path?.map((part) => (typeof part === "object" ? part.key : part)) ?? [],
    );
    const code = guessCode(issue, valueAt(value, path));
    const covers = (other: Issue) => other.path === path || other.path.startsWith(`${path}/`);
    const covering = code === "custom" ? [] : fromJsonSchema.filter(covers);
    if (covering.length > 0) return covering;
    return [{ code, message: `${issue.message} (got ${quote(valueAt(value, path))})`, path }];
  });
  return [...new Set(issues)];
}

/** Standard Schema fixes no codes, but zod, Valibot and ArkType each name what failed. */
const KINDS: [RegExp, string][] = [
  [/^(custom|check|predicate)$/, "custom"],
  [/^(picklist|enum|literal|invalid_value|invalid_enum_value|invalid_literal)$/, "enum"],
  [/^(unrecognized_keys|strict_object)$/, "extra"],
  [/^(min_value|gt_value)$/, "too_small"],
  [/^(max_value|lt_value)$/, "too_big"],
  [/^(min_length|non_empty)$/, "too_short"],
  [/^max_length$/, "too_long"],
  [/^regex$/, "pattern"],
  [/^(email|url|uuid|iso_\w+|invalid_format|invalid_string)$/, "format"],
  [/^(union|variant|invalid_union)$/, "union"],
];

function guessCode(issue: StandardSchemaV1.Issue, seen: unknown): string {
  const { code, type, expected } = issue as { code?: string; type?: string; expected?: string };
  const kind = code ?? type ?? "";
  const known = KINDS.find(([pattern]) => pattern.test(kind))?.[1];
  if (known !== "custom" && seen === undefined) return "missing";
  if (known) return known;
  if (kind === "too_small" || kind === "too_big") {
    return typeof seen === "number" ? kind : kind === "too_small" ? "too_short" : "too_long";
  }
  const wanted = kind === "invalid_type" ? expected : kind;
  return /^(string|number|integer|boolean|array|object|null)$/.test(wanted ?? "")
    ? typeCode(wanted!)
    : "invalid";
}
