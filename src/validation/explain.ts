// Turns faults into issues that give the place, the value seen and what is allowed.
import type { Issue } from "../contract/outcome.ts";
import { isObject } from "../support/json.ts";
import { clip, quote } from "../support/text.ts";
import { describe } from "./describe.ts";
import { formatHint } from "./hints.ts";
import { type Fault, type Faults, MAX_FAULTS } from "./keywords/check.ts";
import { sizeOf, typesOf } from "./keywords/values.ts";
import { memberOf, toPointer } from "./pointer.ts";
import type { References } from "./references.ts";

const TYPE_CODES: Record<string, string> = { integer: "int_type", boolean: "bool_type" };

export const typeCode = (type: string) => TYPE_CODES[type] ?? `${type}_type`;

/** Any other keyword is its own code. */
const CODES: Record<string, string> = {
  const: "enum",
  false: "extra",
  required: "missing",
  minimum: "too_small",
  maximum: "too_big",
  minSize: "too_short",
  maxSize: "too_long",
  multipleOf: "multiple_of",
  minContains: "contains_min",
  maxContains: "contains_max",
  uniqueItems: "unique_items",
  propertyNames: "invalid_property_name",
};

export function explainFaults(faults: Faults, value: unknown, references: References): Issue[] {
  const issues: Issue[] = [];
  for (const fault of mostTelling(faults, []))
    if (issues.push(explain(fault, value, references)) === MAX_FAULTS) break;
  // A value of the wrong type also breaks the field's other rules, which is no news.
  const mistyped = new Set(issues.filter(isTypeIssue).map(({ path }) => path));
  const news = issues.filter((issue) => isTypeIssue(issue) || !mistyped.has(issue.path));
  return [...new Map(news.map((issue) => [JSON.stringify(issue), issue])).values()];
}

const isTypeIssue = ({ code }: Issue) => code.endsWith("_type");

/** Each fault with its whole path, and for a union those of the branch that the value means. */
function* mostTelling(faults: Faults, above: readonly string[]): Generator<Fault> {
  for (const fault of faults) {
    const path = [...above, ...fault.path];
    const inBranch = fault.branches && closestBranch(fault.branches);
    if (inBranch) yield* mostTelling(inBranch, path);
    else yield { ...fault, path };
  }
}

function explain(fault: Fault, whole: unknown, references: References): Issue {
  const { schema } = fault;
  const [code, path] = [codeFor(fault), toPointer(fault.path)];
  const seen = fault.path.reduce(memberOf, whole);
  if (code === "missing") {
    const allowed = describe(memberOf(schema.properties, fault.path.at(-1)!), references);
    return { code, message: `This required field is missing. Expected ${allowed}.`, path };
  }
  if (code === "extra") {
    const known = isObject(schema.properties) ? Object.keys(schema.properties) : [];
    const fields = known.length > 0 ? ` The fields are ${clip(known.join(", "), 600)}.` : "";
    return { code, message: `This field is not allowed. Remove it.${fields}`, path };
  }
  if (code === "unique_items")
    return { code, message: `${quote(seen)} is already in the list.`, path };
  const size = /^too_(short|long)$/.test(code) ? ` (length ${sizeOf(seen)})` : "";
  const message = `Expected ${describe(schema, references)}, got ${quote(seen)}${size}.`;
  return { code, message: message + formatHint(schema.format, seen), path };
}

function codeFor({ keyword, schema }: Fault): string {
  if (keyword === "type") {
    // Libraries differ on whether an enum's schema also names a type.
    if (isLiteral(schema)) return "enum";
    return typeCode(typesOf(schema).find((type) => type !== "null") ?? "null");
  }
  if (keyword === "anyOf" || keyword === "oneOf")
    return (schema[keyword] as unknown[]).every(isLiteral) ? "enum" : "union";
  return CODES[keyword] ?? keyword;
}

const isLiteral = (part: unknown) => isObject(part) && ("const" in part || "enum" in part);
const isWrongType = ({ keyword, path }: Fault) => keyword === "type" && path.length === 0;
const wantsNull = (fault: Fault) => isWrongType(fault) && typesOf(fault.schema).join() === "null";

/** pydantic writes a tag as `const`, and OpenAPI as an `enum` of one. */
const isWrongTag = ({ keyword, schema, path }: Fault) =>
  keyword === "const" ||
  (keyword === "enum" && path.length > 0 && (schema.enum as unknown[]).length === 1);

/** The faults of the one branch that the value evidently means: by its type, then by its tag. */
function closestBranch(all: Faults[]): Faults | undefined {
  let branches = all.filter((faults) => !faults.some(wantsNull));
  for (const isTelling of [isWrongType, isWrongTag]) {
    if (branches.length < 2) break;
    const tags = branches.map((faults) => faults.find(isTelling));
    const place = toPointer(tags[0]?.path ?? []);
    if (place !== "" && tags.every((tag) => tag && toPointer(tag.path) === place)) {
      const allowed = tags.flatMap((tag) =>
        tag!.keyword === "const" ? [tag!.schema.const] : tag!.schema.enum,
      );
      return [{ keyword: "enum", schema: { enum: allowed }, path: tags[0]!.path }];
    }
    branches = branches.filter((_, index) => !tags[index]);
  }
  return branches.length === 1 ? branches[0] : undefined;
}
