// A table that is saved as one JSON object would otherwise pass for a batch of one item.

import { isObject } from "../../support/json.ts";

const SAVE_AS_ROWS =
  'save a list of rows, as pandas does with to_json(orient="records"), or put [ ] round a single item';

/**
 * Why a file's only value is not an item. The name of a JSONL file says that each line is one, so
 * there only a table with numbered rows is refused.
 */
export function whyNotOneItem(value: unknown, isJsonLines: boolean): string | undefined {
  if (!isObject(value) || Object.keys(value).length === 0) return undefined;
  const members = Object.values(value);
  const byColumn = `it holds a table column by column; ${SAVE_AS_ROWS}`;
  const byRow = `it holds its rows under their keys; ${SAVE_AS_ROWS}`;
  if (members.every(isObject) && isNumbered(value)) return byRow;
  if (members.every((member) => isObject(member) && isNumbered(member))) return byColumn;
  if (Array.isArray(value.columns) && Array.isArray(value.data) && Array.isArray(value.data[0]))
    return `it holds a table's columns apart from its data; ${SAVE_AS_ROWS}`;
  if (isJsonLines) return undefined;

  const list = Object.entries(value).find(([, part]) => Array.isArray(part) && isObject(part[0]));
  if (list)
    return `it is one object round the list "${list[0]}"; save that list alone, or one row as .jsonl`;
  if (members.every(Array.isArray) && haveSameKeys(members)) return byColumn;
  if (members.every(isObject) && haveSameKeys(members))
    return `it holds a whole table, by column or by row; ${SAVE_AS_ROWS}`;
  return undefined;
}

function isNumbered(members: object): boolean {
  const keys = Object.keys(members);
  return keys.length > 0 && keys.every((key) => /^\d+$/.test(key));
}

function haveSameKeys(members: object[]): boolean {
  return new Set(members.map((member) => Object.keys(member).toSorted().join())).size === 1;
}
