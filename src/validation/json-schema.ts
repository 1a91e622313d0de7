import {
  compileSchema,
  type Draft,
  draft04,
  draft06,
  draft07,
  draft2019,
  draft2020,
  extendDraft,
  type JsonError,
  type Keyword,
  type SchemaNode,
  settings,
} from "json-schema-library";
import { formats } from "json-schema-library/formats";
import { remotes } from "json-schema-library/remotes";
import { messageOf, UsageError } from "../contract/errors.ts";
import { canonical, isObject } from "../contract/json.ts";
import type { Issue } from "../contract/outcome.ts";
import { explainErrors } from "./explain.ts";

export type JsonSchema = Record<string, unknown> | boolean;

// By default the library lets a property named `_id` past `additionalProperties: false`.
settings.propertyBlacklist.length = 0;

/** The library's own compares every pair. */
const uniqueItems: Keyword = {
  id: "uniqueItems",
  keyword: "uniqueItems",
  addValidate: ({ schema }) => schema.uniqueItems === true,
  validate({ node, data, pointer }) {
    if (!Array.isArray(data)) return undefined;
    const seen = new Set<string>();
    const index = data.findIndex((item) => seen.size === seen.add(canonical(item)).size);
    if (index === -1) return undefined;
    const where = { pointer: `${pointer}/${index}`, schema: node.schema, value: data[index] };
    return node.createError("unique-items-error", where);
  },
};

/** Messages are written in explain.ts; rendering the library's too would copy each value seen. */
function unrendered({ errors }: Draft): Draft["errors"] {
  const codes = Object.keys(errors).filter(
    (code) => code.endsWith("-error") && code !== "schema-error",
  );
  return Object.fromEntries(
    codes.map((code) => [
      code,
      (data: JsonError["data"]): JsonError => ({ type: "error", code, message: "", data }),
    ]),
  );
}

const drafts = [draft04, draft06, draft07, draft2019, draft2020].map((draft) =>
  extendDraft(draft, { formats, keywords: [uniqueItems], errors: unrendered(draft) }),
);

/** Compiles a schema of draft 04 to 2020-12. It never coerces, and never fetches a `$ref`. */
export function compileJsonSchema(schema: JsonSchema): (value: unknown) => Issue[] {
  const root = compile(schema);
  const problem = root.schemaErrors?.[0]?.message ?? unresolvedRef(root);
  if (problem) throw new UsageError(problem);
  return (value) => explainErrors(root, root.validate(value).errors, value);
}

function compile(schema: JsonSchema) {
  const text = JSON.stringify(schema);
  try {
    return compileSchema(JSON.parse(text, lenientPatterns) as JsonSchema, {
      drafts,
      draft: isObject(schema) && "$schema" in schema ? undefined : undeclaredDraft(text),
      ...(/"\$ref":"https?:\/\/json-schema\.org/.test(text) && {
        remotes: metaSchemas(),
      }),
    });
  } catch (error) {
    throw new UsageError(`not a valid JSON Schema (${messageOf(error)})`);
  }
}

/** The one kind of remote `$ref` that needs no fetching. The library misfiles the first. */
function metaSchemas() {
  return [{ $id: "urn:mendloop:none" }, ...structuredClone(remotes)].map((meta) => ({
    $id: (meta as { id?: string }).id,
    ...meta,
  }));
}

/** A schema with no `$schema` is 2020-12, unless it uses a form that only an older draft has. */
function undeclaredDraft(text: string): string | undefined {
  if (/"exclusiveM(in|ax)imum":(true|false)/.test(text)) return "draft-04";
  return /"items":\[[{t]/.test(text) ? "draft-2019-09" : undefined;
}

/** Patterns such as `[\w-.]` are common, and valid only without JavaScript's Unicode flag. */
function lenientPatterns(_key: string, part: unknown): unknown {
  if (!isObject(part) || typeof part.pattern !== "string") return part;
  try {
    RegExp(part.pattern, "u");
    return part;
  } catch {
    return { ...part, regexFlags: "" };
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
