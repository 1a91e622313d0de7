// Finds a type, such as `z.date()`, that no reply could ever satisfy or no outcome could carry.
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { UsageError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { toPointer } from "./pointer.ts";
import { isStandardSchema } from "./standard-schema.ts";

const NOT_JSON = /^(date|bigint|map|set|symbol|nan|function|file|blob|instance)$/;

/** Whether a part is given a piece of the reply, and whether its result is a piece of the outcome. */
interface Place {
  path: string[];
  readsJson: boolean;
  writesJson: boolean;
}

/** What zod 4, zod 3 and Valibot each keep about a schema, under one face. */
interface Part {
  kind: string;
  fields: Record<string, unknown>;
}

export function requireJsonTypes(root: StandardSchemaV1): void {
  const seen = new Map<unknown, Set<string>>();
  const isNew = (thing: unknown, { readsJson, writesJson }: Place) => {
    const ways = seen.get(thing) ?? new Set();
    seen.set(thing, ways);
    return ways.size < ways.add(`${readsJson} ${writesJson}`).size;
  };

  const visit = (schema: unknown, place: Place): void => {
    if (!isStandardSchema(schema) || !isNew(schema, place)) return;
    const { kind, fields } = partOf(schema);
    const stages = stagesOf(kind, fields);
    for (const [index, stage] of stages.entries()) {
      const readsJson = place.readsJson && index === 0;
      const writesJson = place.writesJson && index === stages.length - 1;
      visit(stage, { ...place, readsJson, writesJson });
    }
    if (stages.length > 0) return;
    if (NOT_JSON.test(kind) && (place.writesJson || (place.readsJson && !fields.coerce)))
      throw new UsageError(
        `JSON cannot hold the ${kind} at "${toPointer(place.path)}"; ask for a string, number, array or object, and convert it after the run`,
      );
    const { shape, entries, getter } = fields;
    const members: unknown = typeof shape === "function" ? shape() : (shape ?? entries);
    for (const [key, member] of Object.entries(members ?? {}))
      visit(member, { ...place, path: [...place.path, key] });
    if (typeof getter === "function" && isNew(getter, place)) visit(getter(), place);
    for (const name of INNER) for (const inner of [fields[name]].flat()) visit(inner, place);
  };
  visit(root, { path: [], readsJson: true, writesJson: true });
}

/** The fields in which the three libraries keep a schema's inner schemas. */
const INNER = `innerType wrapped schema type element item items rest options left right
  value valueType catchall`.split(/\s+/);

function partOf(schema: object): Part {
  const { _zod: zod4, _def: zod3 } = schema as Record<string, Record<string, unknown> | undefined>;
  if (zod4) {
    const fields = zod4.def as Part["fields"];
    const isInstance = isObject(zod4.bag) && "Class" in zod4.bag;
    return { kind: isInstance ? "instance" : String(fields.type), fields };
  }
  if (zod3) return { kind: String(zod3.typeName).slice("Zod".length).toLowerCase(), fields: zod3 };
  const isValibot = (schema as StandardSchemaV1)["~standard"].vendor === "valibot";
  const fields = isValibot ? (schema as Part["fields"]) : {};
  return { kind: String(fields.type), fields };
}

/** The steps of a pipeline, in order. One that is no schema is a function whose types are unknown. */
function stagesOf(kind: string, fields: Part["fields"]): unknown[] {
  if (kind === "pipe" || kind === "pipeline") return [fields.in, fields.out];
  const effect = isObject(fields.effect) && fields.effect.type;
  if (effect === "transform") return [fields.schema, fields.effect];
  if (effect === "preprocess") return [fields.effect, fields.schema];
  const steps = (Array.isArray(fields.pipe) ? fields.pipe : []) as { kind: string }[];
  return steps.filter((step) => step.kind === "schema" || step.kind === "transformation");
}
