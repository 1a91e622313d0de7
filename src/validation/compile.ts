// Compiles a JSON Schema into one function. Only the parts that can be reached are looked at.
import { messageOf } from "../support/errors.ts";
import { allowsNull, type Draft, KEYWORDS, keywordsInForce } from "./drafts.ts";
import {
  addAll,
  broke,
  type Check,
  type Compiler,
  everyCheck,
  type Faults,
  NO_FAULTS,
  type SchemaObject,
} from "./keywords/check.ts";
import { pointerTo } from "./pointer.ts";
import type { References } from "./references.ts";
import { UnfinishedCheck } from "./time-limit.ts";

/** For each dynamic anchor, the outermost schema that declared it on the way here. */
type DynamicScope = ReadonlyMap<string, SchemaObject>;

/** A schema that is referred to. It judges each value once, however many ways lead to it. */
interface Definition {
  schema: unknown;
  scope: DynamicScope;
  check?: Check;
  verdicts: Map<unknown, { faults?: Faults; keys?: Set<string> }>;
}

/** Sees each subschema that can be reached, and may throw to refuse it. */
export type Inspector = (schema: SchemaObject, draft: Draft) => void;

interface Settings extends Pick<Compiler, "matcher"> {
  references: References;
  inspect: Inspector;
}

const REFERENCES = ["$ref", "$recursiveRef", "$dynamicRef"];
/** Dynamic anchors can multiply the meanings of one definition without end. */
const MAX_MEANINGS = 100;
const NOTHING_ALLOWED = broke("false", {});

class MisshapenSchema extends Error {}

export function compile(document: unknown, settings: Settings): (value: unknown) => Faults {
  const { references, matcher, inspect } = settings;
  const meanings = new Map<unknown, Definition[]>();
  const definitions: Definition[] = [];

  const definitionOf = (schema: unknown, scope: DynamicScope): Definition => {
    const known = meanings.get(schema) ?? [];
    const same = known.find((each) => isSameScope(each.scope, scope));
    if (same) return same;
    if (known.length === MAX_MEANINGS) throw new Error("its dynamic references are too tangled");
    const definition = { schema, scope, verdicts: new Map() };
    meanings.set(schema, [...known, definition]);
    definitions.push(definition);
    return definition;
  };

  const reference = (keyword: string, from: SchemaObject, scope: DynamicScope): Check => {
    const ref = from[keyword] as string;
    const target = references.targetOf(ref, from);
    if (target === undefined)
      throw new Error(
        `${keyword} "${ref}" is not one part of the schema, and is never fetched; copy it into $defs`,
      );
    const anchor = ref.split("#")[1] ?? "";
    const isDynamic =
      keyword !== "$ref" && references.resourceOf(target).dynamicAnchors.get(anchor) === target;
    return remembering(definitionOf((isDynamic && scope.get(anchor)) || target, scope));
  };

  const compileObject = (written: SchemaObject, outer: DynamicScope): Check => {
    const { draft, dynamicAnchors } = references.resourceOf(written);
    const scope = dynamicAnchors.size > 0 ? new Map([...dynamicAnchors, ...outer]) : outer;
    const compiler = { matcher, subschema: (part: unknown) => compilePart(part, scope) };
    inspect(written, draft);
    const schema = keywordsInForce(written, draft);
    const checks: Check[] = [];
    for (const [keyword, entry] of KEYWORDS) {
      if (!(keyword in schema)) continue;
      if (REFERENCES.includes(keyword)) checks.push(reference(keyword, written, scope));
      else if (entry.compile)
        checks.push(entry.compile(schema[keyword] as never, schema, compiler));
    }
    return allowingNull(schema, trackingEvaluated(schema, everyCheck(checks)));
  };

  const compilePart = (part: unknown, scope: DynamicScope): Check => {
    if (typeof part === "boolean") return () => (part ? NO_FAULTS : NOTHING_ALLOWED);
    try {
      return compileObject(part as SchemaObject, scope);
    } catch (error) {
      if (error instanceof MisshapenSchema) throw error;
      const place = part === document ? "" : `at #${pointerTo(part, document) ?? ""}: `;
      throw new MisshapenSchema(place + messageOf(error));
    }
  };

  const root = compilePart(document, new Map());
  // The list grows as it is worked through, so a long chain of references needs no deep stack.
  for (const each of definitions) each.check = compilePart(each.schema, each.scope);
  const forget = () => definitions.forEach(({ verdicts }) => verdicts.size > 0 && verdicts.clear());
  return (value) => {
    // A run that was interrupted has left its verdicts behind.
    forget();
    const faults = root(value);
    forget();
    return faults;
  };
}

function isSameScope(one: DynamicScope, other: DynamicScope): boolean {
  return one.size === other.size && [...one].every(([name, part]) => other.get(name) === part);
}

/** Without this, doubling `allOf`s and recursive unions take exponential time. */
function remembering(definition: Definition): Check {
  return (value, evaluated) => {
    let verdict = definition.verdicts.get(value);
    if (verdict && !verdict.faults)
      throw new UnfinishedCheck("its references go round in a circle");
    if (!verdict || (evaluated && !verdict.keys)) {
      verdict = { faults: undefined, keys: evaluated && new Set() };
      definition.verdicts.set(value, verdict);
      verdict.faults = definition.check!(value, verdict.keys);
    }
    addAll(evaluated, verdict.keys);
    return verdict.faults!;
  };
}

/** The `unevaluated` keywords see what their own schema evaluated, and not what its siblings did. */
function trackingEvaluated(schema: SchemaObject, check: Check): Check {
  if (!("unevaluatedItems" in schema || "unevaluatedProperties" in schema)) return check;
  return (value, evaluated) => {
    const own = new Set<string>();
    const faults = check(value, own);
    addAll(evaluated, own);
    return faults;
  };
}

function allowingNull(schema: SchemaObject, check: Check): Check {
  if (!allowsNull(schema)) return check;
  return (value, evaluated) => (value === null ? NO_FAULTS : check(value, evaluated));
}
