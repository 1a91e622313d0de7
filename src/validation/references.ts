// Finds what a `$ref` points to, inside the schema's own document.
import { canonical, isCompound, isObject } from "../support/json.ts";
import { type Draft, draftOf, isBefore, isSchema } from "./drafts.ts";
import type { SchemaObject } from "./keywords/check.ts";
import { metaSchemaAt } from "./meta-schemas.ts";
import { fragmentTarget } from "./pointer.ts";

/** A document, or a part of one with an id of its own. */
interface Resource {
  uri: string;
  root: unknown;
  draft: Draft;
  parent?: Resource;
  anchors: Map<string, SchemaObject>;
  /** `$recursiveAnchor` is the one with the empty name. */
  dynamicAnchors: Map<string, SchemaObject>;
}

interface Place {
  resource: Resource;
  /** The nearest id that its draft does not know. It explains only a reference that nothing else does. */
  lastResort?: Resource;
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
  const places = new Map<unknown, Place>();
  const byUri = new Map<string, Resource[]>();

  const addResource = (root: unknown, uri: string, parent?: Resource): Resource => {
    const draft = (isObject(root) ? draftOf(root) : undefined) ?? parent?.draft;
    const resource = { uri, root, draft, parent, anchors: new Map(), dynamicAnchors: new Map() };
    if (!byUri.has(uri)) byUri.set(uri, []);
    byUri.get(uri)!.push(resource);
    return resource;
  };

  const index = (part: unknown, outer: Place): void => {
    if (Array.isArray(part)) for (const each of part) index(each, outer);
    if (!isObject(part)) return;
    const place = enter(part, outer);
    addAnchors(part, place.resource);
    places.set(part, place);
    for (const [key, member] of Object.entries(part)) {
      if (HOLDS_DATA.has(key) || !isCompound(member)) continue;
      index(HOLDS_NAMES.has(key) ? Object.values(member) : member, place);
    }
  };

  const enter = (schema: SchemaObject, outer: Place): Place => {
    const id = schema.$id ?? schema.id;
    if (typeof id !== "string") return outer;
    const { resource } = outer;
    const [uri, anchor] = split(id, resource.uri);
    const named = uri === resource.uri ? resource : addResource(schema, uri, resource);
    if (anchor && !named.anchors.has(anchor)) named.anchors.set(anchor, schema);
    const isBase = schema === resource.root || setsBase(schema, named.draft);
    return isBase ? { resource: named } : { resource, lastResort: named };
  };

  const top = addResource(document, DEFAULT_BASE);
  index(document, { resource: top });
  const placeOf = (schema: unknown) =>
    places.get(schema) ?? places.get(document) ?? { resource: top };

  const resourcesAt = (uri: string): Resource[] => {
    const meta = byUri.has(uri) ? undefined : metaSchemaAt(uri);
    if (meta) index(meta, { resource: addResource(meta, uri) });
    return byUri.get(uri) ?? [];
  };

  const targetOf = (ref: string, from: SchemaObject): unknown => {
    const { resource, lastResort } = placeOf(from);
    // Real schemas put an id above a `#/definitions/...` that means the root, so look outward too.
    const bases = [...outwardFrom(resource), ...(lastResort ? [lastResort] : [])];
    for (const base of bases) {
      const [uri, fragment] = split(ref, base.uri);
      const own = [base, ...bases].find((each) => each.uri === uri);
      const targets = (own ? [own] : resourcesAt(uri)).flatMap(
        (each) => targetIn(each, fragment) ?? [],
      );
      if (targets.length > 1 && new Set(targets.map(canonical)).size > 1) return undefined;
      if (targets.length > 0) return targets[0];
    }
    return looselyMeant(ref)
      .map((pointer) => targetIn(top, pointer))
      .find(isSchema);
  };

  return { resourceOf: (schema) => placeOf(schema).resource, targetOf };
}

/** The pointers that a reference may stand for, where it finds nothing as it is written. */
function looselyMeant(ref: string): string[] {
  if (ref === "#/") return [""];
  // pydantic's `ref_template` is often given without the `#`.
  if (/^\/[^#]+$/.test(ref)) return [ref];
  // Swagger refers to a definition by its bare name. One with a dot may be a file.
  return /^[\w-]+$/.test(ref) ? [`/$defs/${ref}`, `/definitions/${ref}`] : [];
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

function targetIn({ root, anchors }: Resource, fragment: string): unknown {
  const pointer = fragment === "" || fragment.startsWith("/") ? fragment : `/${fragment}`;
  const [named, pointed] = [anchors.get(fragment), fragmentTarget(root, pointer)];
  return (pointer === fragment ? [pointed, named] : [named, pointed]).find(isSchema);
}
