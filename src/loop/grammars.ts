// The schemas that a provider holds a repair's reply to, where that is not the whole value.
import type { WrongField } from "../contract/calls.ts";
import type { JsonSchema } from "../contract/messages.ts";
import { objectOf } from "../support/object-schema.ts";

/** Providers take only an object at the root, so a patch's list of operations goes under this key. */
export const PATCH_KEY = "operations";

export function fieldsGrammar(fields: WrongField[]): JsonSchema {
  return closedObject(Object.fromEntries(fields.map((field) => [field.key, valuesOf(field)])));
}

function valuesOf({ schema, allowed = [], drops }: WrongField): JsonSchema {
  const written = schema ?? (allowed.length > 0 ? { enum: allowed } : undefined);
  if (written === undefined) return { type: "null" };
  return drops === undefined ? written : { anyOf: [written, { type: "null" }] };
}

/** Without `fields`, the errors do not say where the patch must go. */
export function patchGrammar(fields?: WrongField[]): JsonSchema {
  const only = (...values: string[]) => ({ type: "string", enum: values });
  const setting = (path: JsonSchema, value: JsonSchema) =>
    closedObject({ op: only("replace", "add"), path, value });
  const removal = (path: JsonSchema) => closedObject({ op: only("remove"), path });
  const anyOf = fields?.flatMap((field) => [
    ...(field.allowed?.length === 0
      ? []
      : [setting(only(field.path), valuesOf({ ...field, drops: undefined }))]),
    removal(only(field.drops ?? field.path)),
  ]) ?? [setting({ type: "string" }, {}), removal({ type: "string" })];
  return closedObject({ [PATCH_KEY]: { type: "array", minItems: 1, items: { anyOf } } });
}

function closedObject(properties: Record<string, JsonSchema>): JsonSchema {
  return { ...objectOf(properties), additionalProperties: false };
}
