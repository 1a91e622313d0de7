// A repair may answer with changes to the rejected value: some of its fields, or a patch.
import type { Rejection, WrongField } from "../contract/calls.ts";
import { issue } from "../contract/issue.ts";
import type { Issue } from "../contract/outcome.ts";
import { PATCH_KEY } from "../loop/grammars.ts";
import { isObject, type Json, type JsonObject } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { mergeFields, namesField } from "../validation/merge-fields.ts";
import { applyPatch, asPatch } from "../validation/patch.ts";
import { memberOf, toPointer } from "../validation/pointer.ts";
import type { Shape } from "../validation/shape.ts";

type Edited = { value: Json } | { error: Issue };

/** What a reply to such a repair may look like: the changes, or a whole value. */
export function shapeWithEdits(shape: Shape, fields: WrongField[]): Shape {
  const names = fields.flatMap(({ key, path }) => [key, path]);
  const asked = fields.length > 0 ? fields.map(({ key }) => key) : [PATCH_KEY];
  return {
    ...shape,
    asked,
    object: true,
    keys: new Set([...shape.keys, ...names, "op", PATCH_KEY]),
  };
}

/** The value that a reply makes of the rejected one. `fields` are those that it was asked for. */
export function edited(
  given: Json,
  { reply }: Rejection,
  fields: WrongField[],
  shape: Shape,
): Edited {
  const keys = isObject(given) ? Object.keys(given) : [];
  const strays = keys.filter((key) => !shape.keys.has(key));
  const wrapped = keys.length === 1 && strays[0] === PATCH_KEY;
  const operations = asPatch(wrapped ? (memberOf(given, PATCH_KEY) as Json) : given);
  if (operations) return applyPatch(reply, operations);

  const isAsked = (key: string) => fields.some((field) => namesField(key, field));
  if (isObject(given) && fields.length > 0 && keys.every(isAsked))
    return { value: merged(JSON.parse(reply) as Json, fields, given) };

  // Changes in some other form would pass as a whole value, under a schema that requires nothing.
  const holdsPatch = (key: string) => asPatch(memberOf(given, key) as Json)?.length;
  const isStranger = strays.length > 0 && strays.length === keys.length && shape.keys.size > 0;
  const isMisplaced = (key: string) =>
    fields.some((field) => namesField(key, field) && toPointer([key]) !== field.path);
  if (
    fields.length > 0 &&
    (isStranger || strays.some((key) => isMisplaced(key) || holdsPatch(key)))
  ) {
    const names = fields.map(({ key }) => quote(key)).join(", ");
    return { error: issue("fields_invalid", `Give an object with only the keys ${names}.`) };
  }
  return strays.some(holdsPatch)
    ? { error: issue("patch_invalid", `Give the list of operations under "${PATCH_KEY}".`) }
    : { value: given };
}

/** Where every field was wrong, the answers are a whole value, so what they leave out is gone. */
function merged(original: Json, fields: WrongField[], answers: JsonObject): Json {
  const fieldNamed = (key: string) => fields.find((field) => field.key === key);
  const keys = isObject(original) ? Object.keys(original) : [];
  const unwanted = keys.every(fieldNamed) ? keys.filter((key) => fieldNamed(key)!.drops) : [];
  return mergeFields(original, fields, {
    ...Object.fromEntries(unwanted.map((key) => [key, null])),
    ...answers,
  });
}
