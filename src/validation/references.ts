// Finds what a `$ref` points to, inside the schema's own document.
import { canonical, isObject } from "../support/json.ts";
import { type Draft, draftOf, isBefore, isSchema } from "./drafts.ts";
import type { SchemaObject } from "./keywords/check.ts";
import { metaSchemaAt } from "./meta-schemas.ts";
import { fragmentTarget } from "./pointer.ts";

/** A document, or a part of one with an id of its own. */
export interface Resource {
  uri: string;
  root: unknown;
  draft: Draft;
  parent?: Resource;
  anchors: Map<string, SchemaObject>;
  /** `$recursiveAnchor` is the one with the empty name. */
  dynamicAnchors: Map<string, SchemaObject>;
}

export interface References {
  /** Where a subschema stands. One that is not part of the document counts as at its root. */
  resourceOf: (schema: unknown) => Resource;
  /** `undefined` if nothing fits the reference, or if several different schemas do. */
  targetOf: (ref: string, from: SchemaObject) => unknown;
}

const DEFAULT_BASE = "https://mendloop.invalid/";
const HOLDS_DATA = new Set(["enum", "const", "default", "examples", "example"]);
/** Their keys are names, which may happen to spell a keyword. */
const HOLDS_NAMES = new Set(
  "properties patternProperties dependencies dependentSchemas $defs definitions".split(" "),
);

export function indexReferences(document: unknown): References {
  const resources = new Map<unknown, Resource>();
  const byUri = new Map<string, Resource[]>();

  const addResource = (root: unknown, uri: string, parent?: Resource): Resource => {
    const draft = (isObject(root) ? draftOf(root) : undefined) ?? parent?.draft;
    const resource = { uri, root, draft, parent, anchors: new Map(), dynamicAnchors: new Map() };
    if (!byUri.has(uri)) byUri.set(uri, []);
    byUri.get(uri)!.push(resource);
    return resource;
  };

  const index = (part: unknown, outer: Resource): void => {
    if (Array.isArray(part)) for (const each of part) index(each, outer);
    if (!isObject(part)) return;
    const resource = enter(part, outer);
    resources.set(part, resource);
    for (const [key, member] of Object.entries(part)) {
      if (HOLDS_DATA.has(key)) continue;
      index(HOLDS_NAMES.has(key) && isObject(member) ? Object.values(member) : member, resource);
    }
  };

  const enter = (schema: SchemaObject, outer: Resource): Resource => {
    let resource = outer;
    const id = schema.$id ?? schema.id;
    if (typeof id === "string") {
      const [uri, anchor] = split(id, outer.uri);
      const named = uri === outer.uri ? outer : addResource(schema, uri, outer);
      if (anchor && !named.anchors.has(anchor)) named.anchors.set(anchor, schema);
      // An id that its draft does not know can still be referred to, but changes no other reference.
      if (schema === outer.root || setsBase(schema, outer.draft)) resource = named;
    }
    addAnchors(schema, resource);
    return resource;
  };

  const top = addResource(document, DEFAULT_BASE);
  index(document, top);
  const resourceOf = (schema: unknown) => resources.get(schema) ?? resources.get(document) ?? top;

  const resourcesAt = (uri: string): Resource[] => {
    const meta = byUri.has(uri) ? undefined : metaSchemaAt(uri);
    if (meta) index(meta, addResource(meta, uri));
    return byUri.get(uri) ?? [];
  };

  const targetOf = (ref: string, from: SchemaObject): unknown => {
    const enclosing = outwardFrom(resourceOf(from));
    const [uri, fragment] = split(ref, enclosing[0]!.uri);
    const start = enclosing.findIndex((resource) => resource.uri === uri);
    // Real schemas put an id above a `#/definitions/...` that means the root, so look outward too.
    if (start !== -1) return firstTarget(enclosing.slice(start), fragment);
    const targets = resourcesAt(uri).flatMap((resource) => targetIn(resource, fragment) ?? []);
    if (targets.length > 1 && new Set(targets.map(canonical)).size > 1) return undefined;
    // pydantic's `ref_template` is often given without the `#`.
    return targets[0] ?? (/^\/[^#]+$/.test(ref) ? targetIn(top, ref) : undefined);
  };

  return { resourceOf, targetOf };
}

function setsBase(schema: SchemaObject, draft: Draft): boolean {
  if (isBefore(draft, 2019) && "$ref" in schema) return false;
  return isBefore(draft, 6) ? "id" in schema : "$id" in schema;
}

function addAnchors(schema: SchemaObject, { root, anchors, dynamicAnchors }: Resource): void {
  const { $anchor, $dynamicAnchor, $recursiveAnchor } = schema;
  for (const name of [$anchor, $dynamicAnchor])
    if (typeof name === "string" && !anchors.has(name)) anchors.set(name, schema);
  if (typeof $dynamicAnchor === "string") dynamicAnchors.set($dynamicAnchor, schema);
  if ($recursiveAnchor === true && schema === root) dynamicAnchors.set("", schema);
}

/** An address that cannot be resolved is compared as it was written. */
function split(ref: string, base: string): [uri: string, fragment: string] {
  const [address = "", ...fragment] = ref.split("#");
  const uri = address === "" ? base : (URL.parse(address, base)?.href ?? address);
  return [uri, fragment.join("#")];
}

function outwardFrom(resource: Resource): Resource[] {
  return resource.parent ? [resource, ...outwardFrom(resource.parent)] : [resource];
}

function firstTarget(resources: Resource[], fragment: string): unknown {
  return resources.map((resource) => targetIn(resource, fragment)).find(isSchema);
}

function targetIn({ root, anchors }: Resource, fragment: string): unknown {
  const isPointer = fragment === "" || fragment.startsWith("/");
  const target = isPointer
    ? fragmentTarget(root, fragment)
    : (anchors.get(fragment) ?? fragmentTarget(root, `/${fragment}`));
  return isSchema(target) ? target : undefined;
}
