import { compileSchema, type SchemaNode } from "json-schema-library";
import { remotes } from "json-schema-library/remotes";
import type { Issue } from "../contract/outcome.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { DRAFTS, rememberingRefs } from "./drafts.ts";
import { explainErrors } from "./explain.ts";
import { meantBy } from "./spelling.ts";

export type JsonSchema = Record<string, unknown> | boolean;

const REFERS_TO_META = /"\$ref":"https?:\/\/json-schema\.org/;

/**
 * Compiles a schema of draft 04 to 2020-12. It never coerces, and never fetches a `$ref`. `strict`
 * refuses unknown keywords, for a schema in which a misspelt one must not allow everything.
 */
export function compileJsonSchema(
  schema: JsonSchema,
  { strict = false, onUnknown }: { strict?: boolean; onUnknown?: (keyword: string) => void } = {},
): (value: unknown) => Issue[] {
  const text = JSON.stringify(schema);
  const root = compile(text);
  const unknown = root.schemaAnnotations.filter(({ code }) => code === "unknown-keyword-warning");
  for (const { data } of unknown) onUnknown?.(String(data.value));
  const problem =
    (root.schemaErrors?.[0] ?? (strict ? unknown[0] : undefined))?.message ?? unresolvedRef(root);
  if (problem) throw new UsageError(problem);
  const errorsIn = (value: unknown) => explainErrors(root, root.validate(value).errors, value);
  // What a dynamic reference means depends on the way to it, so its verdict cannot be reused.
  return /"\$(dynamic|recursive)Ref"/.test(text) || REFERS_TO_META.test(text)
    ? errorsIn
    : (value) => rememberingRefs(() => errorsIn(value));
}

/** The keyword that an unknown one is a slip away from. One that any draft has is no slip. */
export function keywordMeantBy(unknown: string): string | undefined {
  const known = DRAFTS.flatMap(({ keywords }) => keywords.map(({ keyword }) => keyword));
  return known.includes(unknown) ? undefined : meantBy(unknown, known);
}

function compile(text: string) {
  try {
    const schema = JSON.parse(text, asMeant) as JsonSchema;
    const declared = isObject(schema) && /draft/.test(schema.$schema as string);
    return compileSchema(schema, {
      drafts: DRAFTS,
      draft: declared ? undefined : undeclaredDraft(text),
      ...(REFERS_TO_META.test(text) && { remotes: metaSchemas() }),
    });
  } catch (error) {
    throw new UsageError(`not a valid JSON Schema (${messageOf(error)})`);
  }
}

/** The one kind of remote `$ref` that needs no fetching. The library misfiles the first. */
function metaSchemas() {
  const all = [{ $id: "urn:mendloop:none" }, ...structuredClone(remotes)];
  return all.map((meta) => ({ $id: (meta as { id?: string }).id, ...meta }));
}

/** A schema that names no draft is 2020-12, unless it uses a form that only an older one has. */
function undeclaredDraft(text: string): string | undefined {
  if (/"exclusiveM(in|ax)imum":(true|false)/.test(text)) return "draft-04";
  return /"items":\[[{t]/.test(text) ? "draft-2019-09" : undefined;
}

function asMeant(key: string, part: unknown): unknown {
  // YAML reads the `null` of `type: [string, null]` as no value.
  if (key === "type" && Array.isArray(part)) return part.map((type: unknown) => type ?? "null");
  if (!isObject(part)) return part;
  try {
    const patterns = [part.pattern, ...Object.keys(part.patternProperties ?? {})];
    for (const pattern of patterns) if (typeof pattern === "string") RegExp(pattern, "u");
    return part;
  } catch {
    // Patterns such as `[\w-.]` are common, and valid only without JavaScript's Unicode flag.
    return Object.defineProperty(part, "regexFlags", { value: "" });
  }
}

function unresolvedRef(root: SchemaNode): string | undefined {
  const resolves = (node: SchemaNode) => {
    const target: unknown = node.resolveRef();
    return isObject(target) && target.type !== "error";
  };
  const broken = root
    .toSchemaNodes()
    .find((node) => typeof node.schema.$ref === "string" && !resolves(node));
  if (!broken) return undefined;
  return `$ref "${broken.schema.$ref}" is not in the schema, and is never fetched; copy it into $defs`;
}
