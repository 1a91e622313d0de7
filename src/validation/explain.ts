// Turns a validator's errors into issues that give the place, the value seen and what is allowed.
import { isJsonError, type JsonError, type SchemaNode } from "json-schema-library";
import type { Issue } from "../contract/outcome.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { isObject } from "../support/json.ts";
import { clip, quote } from "../support/text.ts";
import { branchesOf, describe } from "./describe.ts";
import { memberOf, toPointer, valueAt } from "./pointer.ts";

type Schema = Record<string, unknown>;

const TYPE_CODES: Record<string, string> = { integer: "int_type", boolean: "bool_type" };

export const typeCode = (type: string) => TYPE_CODES[type] ?? `${type}_type`;

/** The library's error codes, by ours. */
const CODES: Record<string, string[]> = {
  enum: ["enum-error", "const-error"],
  too_small: ["minimum-error", "exclusive-minimum-error"],
  too_big: ["maximum-error", "exclusive-maximum-error"],
  too_short: [
    "min-length-error",
    "min-length-one-error",
    "min-items-error",
    "min-items-one-error",
    "min-properties-error",
  ],
  too_long: ["max-length-error", "max-items-error", "max-properties-error"],
  extra: [
    "no-additional-properties-error",
    "unevaluated-property-error",
    "unevaluated-items-error",
    "additional-items-error",
    "invalid-data-error",
    "forbidden-property-error",
  ],
  union: ["any-of-error", "one-of-error", "multiple-one-of-error"],
};

/** One more than the feedback shows, so that it can say that there are others. */
export function explainErrors(root: SchemaNode, errors: JsonError[], value: unknown): Issue[] {
  const issues = errors.slice(0, MAX_ERRORS + 1).flatMap((error) => explain(root, error, value));
  // A value of the wrong type also breaks the field's other rules, which is no news.
  const mistyped = new Set(issues.filter(isTypeIssue).map(({ path }) => path));
  const news = issues.filter((issue) => isTypeIssue(issue) || !mistyped.has(issue.path));
  return [...new Map(news.map((issue) => [JSON.stringify(issue), issue])).values()];
}

const isTypeIssue = ({ code }: Issue) => code.endsWith("_type");

function explain(root: SchemaNode, error: JsonError, whole: unknown): Issue[] {
  const { data } = error;
  const schema: Schema = isObject(data.schema) ? data.schema : {};
  const path = exactPointer(data.pointer, whole);
  const allowed = (part: unknown) => describe(part, root.schema);
  const code = codeFor(error.code as string, schema);

  if (code === "missing") {
    const key = String(data.key ?? data.missingProperty);
    const message = `This required field is missing. Expected ${allowed(memberOf(schema.properties, key))}.`;
    return [{ code, message, path: path + toPointer([key]) }];
  }
  if (code === "extra") {
    const known = isObject(schema.properties) ? Object.keys(schema.properties) : [];
    const fields = known.length > 0 ? ` The fields are ${clip(known.join(", "), 600)}.` : "";
    return [{ code, message: `This field is not allowed. Remove it.${fields}`, path }];
  }
  const seen = valueAt(whole, path);
  const inBranch = code === "union" ? closestBranch(root, error, seen) : undefined;
  if (inBranch)
    return inBranch.slice(0, MAX_ERRORS).flatMap((inner) => explain(root, inner, whole));
  if (code === "unique_items")
    return [{ code, message: `${quote(seen)} is already in the list.`, path }];
  const size =
    /^too_(short|long)$/.test(code) && seen !== undefined ? ` (length ${lengthOf(seen)})` : "";
  const message = `Expected ${allowed(schema)}, got ${quote(seen)}${size}.`;
  return [{ code: code === "union" ? unionCode(schema) : code, message, path }];
}

function codeFor(code: string, schema: Schema): string {
  if (code === "required-property-error" || code === "missing-dependency-error") return "missing";
  if (code === "type-error") {
    // Libraries differ on whether an enum's schema also names a type.
    if ("enum" in schema || "const" in schema) return "enum";
    const types = [schema.type].flat() as string[];
    return typeCode(types.find((type) => type !== "null") ?? "null");
  }
  if (code.startsWith("format-")) return "format";
  const ours = Object.keys(CODES).find((name) => CODES[name]!.includes(code));
  return ours ?? code.replace(/-error$/, "").replaceAll("-", "_");
}

function unionCode(schema: Schema): string {
  const literals = branchesOf(schema).every(
    (part) => isObject(part) && ("const" in part || "enum" in part),
  );
  return literals ? "enum" : "union";
}

/** The errors of the one branch that the value evidently means: by its type, then by its tag. */
function closestBranch(
  root: SchemaNode,
  { code, data }: JsonError,
  seen: unknown,
): JsonError[] | undefined {
  if (code === "multiple-one-of-error") return undefined;
  let branches = branchesOf(data.schema)
    .filter((part) => isObject(part) && part.type !== "null")
    .map((part) =>
      root
        .compileSchema(part as Schema)
        .validate(seen, data.pointer)
        .errors.filter(isJsonError),
    );
  for (const telling of [/^type-error$/, /^const-error$/]) {
    const isTelling = (error: JsonError) =>
      telling.test(error.code as string) &&
      (error.code === "const-error" || error.data.pointer === data.pointer);
    if (branches.length < 2) break;
    const tags = branches.map((errors) => errors.find(isTelling));
    const place = tags[0]?.data.pointer;
    if (place !== data.pointer && tags.every((tag) => tag && tag.data.pointer === place)) {
      const schema = { enum: tags.map((tag) => tag!.data.schema.const as unknown) };
      return [{ ...tags[0]!, data: { ...tags[0]!.data, schema } }];
    }
    branches = branches.filter((_, index) => !tags[index]);
  }
  return branches.length === 1 && branches[0]!.length > 0 ? branches[0] : undefined;
}

function lengthOf(value: unknown): number {
  return typeof value === "string" ? Array.from(value).length : Object.keys(value as object).length;
}

/** The library joins keys without escaping them, so a key holding `/` is found by walking the value. */
function exactPointer(pointer: string, whole: unknown): string {
  const keys: string[] = [];
  let value = whole;
  let pending: string | undefined;
  for (const piece of pointer.split("/").slice(1)) {
    pending = pending === undefined ? piece : `${pending}/${piece}`;
    if (memberOf(value, pending) === undefined) continue;
    value = memberOf(value, pending);
    keys.push(pending);
    pending = undefined;
  }
  return toPointer(pending === undefined ? keys : [...keys, pending]);
}
