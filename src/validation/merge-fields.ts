import type { WrongField } from "../contract/calls.ts";
import { type Json, type JsonObject, setOwn } from "../support/json.ts";
import { keysOf, memberOf } from "./pointer.ts";

/** Models that have no grammar may name a field by its pointer. */
export const namesField = (key: string, field: WrongField) =>
  key === field.key || key === field.path;

/** A copy of a value with the fields that `answers` gives. Those that it leaves out stay as they were. */
export function mergeFields(original: Json, fields: WrongField[], answers: JsonObject): Json {
  const value = structuredClone(original);
  // Every place is found before any changes, as dropping an entry moves those after it.
  const edits = fields.flatMap((field) => {
    const key = Object.keys(answers).find((each) => namesField(each, field));
    if (key === undefined) return [];
    const answer = answers[key]!;
    const dropped = answer === null && field.drops !== undefined;
    const keys = keysOf(dropped ? field.drops! : field.path);
    const parent = keys.slice(0, -1).reduce<unknown>(memberOf, value) as JsonObject | Json[];
    return [{ parent, name: keys.at(-1)!, answer, dropped }];
  });
  for (const { parent, name, answer } of edits.filter(({ dropped }) => !dropped))
    setOwn(parent, name, answer);
  const drops = edits.filter(({ dropped }) => dropped);
  for (const { parent, name } of drops) Reflect.deleteProperty(parent, name);
  for (const list of new Set(drops.map(({ parent }) => parent)))
    if (Array.isArray(list)) closeGaps(list);
  return value;
}

function closeGaps(list: Json[]): void {
  const kept = Object.values(list);
  list.length = 0;
  for (const entry of kept) list.push(entry);
}
