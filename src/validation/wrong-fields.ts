// From a rejected value's problems to the fields that a repair asks for, and the values of each.
import type { WrongField } from "../contract/calls.ts";
import type { Problem } from "../contract/issue.ts";
import type { JsonSchema } from "../contract/messages.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { canonical, isObject, type Json, jsonBytes } from "../support/json.ts";
import { typesOf } from "./keywords/values.ts";
import { mergeFields } from "./merge-fields.ts";
import { keysOf, toPointer, valueAt } from "./pointer.ts";
import { partsOf, standalone, subschemasAt } from "./subschemas.ts";

/** The fields travel in the history twice, and a larger grammar is slow to compile. */
const MOST_BYTES = 32 * 1024;
/**
 * It is safer to start again where more fields than this must be rewritten or dropped, and more than
 * one in so many bytes of the value, or where more of a list is invented.
 */
const SLIP = { fields: 5, bytesPerField: 200, shareOfList: 1 / 3 };

const ONLY_REMOVAL = new Set(["extra", "unique_items"]);

interface Subject {
  value: Json;
  schema: JsonSchema;
}

/** `undefined` if mending fields could not cure every problem. */
export function wrongFieldsOf(
  problems: Problem[],
  subject: Subject,
): { fields: WrongField[]; slip: boolean } | undefined {
  const hasPlace = ({ path }: Problem) =>
    path.startsWith("/") &&
    (isObject(valueAt(subject.value, parentOf(path))) ||
      valueAt(subject.value, path) !== undefined);
  if (problems.length > MAX_ERRORS || !problems.every(hasPlace)) return undefined;

  const paths = [...new Set(problems.map(({ path }) => path))];
  const fields = paths
    .filter((path) => !paths.some((outer) => path.startsWith(`${outer}/`)))
    .map((path) =>
      fieldAt(
        path,
        problems.filter((each) => each.path === path),
        subject,
      ),
    );
  for (const field of fields)
    if (fields.some((other) => other !== field && other.key === field.key)) field.key = field.path;
  if (jsonBytes(fields) > MOST_BYTES) return undefined;
  return { fields, slip: isSlip(fields, problems, subject.value) };
}

const parentOf = (path: string) => path.slice(0, path.lastIndexOf("/"));

function fieldAt(path: string, problems: Problem[], subject: Subject): WrongField {
  const place = { key: keysOf(path).join("."), path };
  if (problems.some(({ code }) => ONLY_REMOVAL.has(code)))
    return { ...place, allowed: [], drops: path };

  const subschemas = subschemasAt(subject.schema, keysOf(path));
  const takesNull = partsOf(subject.schema, subschemas).some(
    (part) => typesOf(part).includes("null") || [part.enum].flat().includes(null),
  );
  const entry = entryAround(path, subject);
  const offered = allowedByAll(problems);
  const inList = entry?.droppable ? entry.path : undefined;
  const itself = isOptional(path, subject) ? path : undefined;
  // An entry whose quote is wrong is wrong as a whole, where a misshapen optional field is not.
  const drops = takesNull ? undefined : offered ? (inList ?? itself) : (itself ?? inList);
  const allowed = offered?.filter(
    (value) => !entry?.unique || !repeatsAnEntry(entry.path, { ...place, value }, subject),
  );
  return allowed && (allowed.length > 0 || drops)
    ? { ...place, allowed, drops }
    : { ...place, schema: standalone(subject.schema, subschemas), drops };
}

function isOptional(path: string, { value, schema }: Subject): boolean {
  const keys = keysOf(path);
  const owners = partsOf(schema, subschemasAt(schema, keys.slice(0, -1)));
  return (
    isObject(valueAt(value, parentOf(path))) &&
    valueAt(value, path) !== undefined &&
    owners.length > 0 &&
    !owners.some(({ required }) => [required].flat().includes(keys.at(-1)))
  );
}

function allowedByAll(problems: Problem[]): Json[] | undefined {
  const [first, ...rest] = problems.flatMap(({ allowed }) => (allowed ? [allowed] : []));
  const others = rest.map((allowed) => new Set(allowed.map(canonical)));
  return first?.filter((value) => others.every((each) => each.has(canonical(value))));
}

/** The innermost entry of a list that holds `path`, or is it. */
function entryAround(path: string, { value, schema }: Subject) {
  const keys = keysOf(path);
  const depth = keys.findLastIndex((_, at) =>
    Array.isArray(valueAt(value, toPointer(keys.slice(0, at)))),
  );
  if (depth === -1) return undefined;
  const listKeys = keys.slice(0, depth);
  const { length } = valueAt(value, toPointer(listKeys)) as Json[];
  const parts = partsOf(schema, subschemasAt(schema, listKeys));
  const needsAll = ({ minItems = 0, prefixItems, items }: Record<string, unknown>) =>
    length <= (minItems as number) || Array.isArray(prefixItems ?? items);
  return {
    path: toPointer(keys.slice(0, depth + 1)),
    droppable: !parts.some(needsAll),
    unique: parts.some(({ uniqueItems }) => uniqueItems),
  };
}

function repeatsAnEntry(
  entryPath: string,
  { path, value }: { path: string; value: Json },
  subject: Subject,
): boolean {
  const entry = [valueAt(subject.value, entryPath) as Json];
  const inside = { key: "new", path: `/0${path.slice(entryPath.length)}` };
  const [mended] = mergeFields(entry, [inside], { new: value }) as Json[];
  const wanted = canonical(mended);
  const list = valueAt(subject.value, parentOf(entryPath)) as Json[];
  return list.some((other) => canonical(other) === wanted);
}

/**
 * A slip leaves the rest of the value worth keeping. A field that no value could mend, such as an
 * invented quote, is one only where it can be dropped from a list that is otherwise sound.
 */
function isSlip(fields: WrongField[], problems: Problem[], value: Json): boolean {
  const withoutChoices = fields.filter(({ allowed }) => !allowed?.length);
  const invented = fields.filter(({ path }) =>
    problems.some((each) => each.path === path && each.allowed?.length === 0),
  );
  const isRare = ({ drops }: WrongField) => {
    const list = parentOf(drops ?? "");
    const entries = valueAt(value, list);
    if (drops === undefined || !Array.isArray(entries)) return false;
    const inList = invented.filter(({ path }) => path.startsWith(`${list}/`));
    return inList.length <= SLIP.shareOfList * new Set(entries.map(canonical)).size;
  };
  const few = Math.max(SLIP.fields, jsonBytes(value) / SLIP.bytesPerField);
  return withoutChoices.length <= few && invented.every(isRare);
}
