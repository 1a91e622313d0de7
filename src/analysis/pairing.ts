// Finds which item of one batch is which of another, or that they are not of the same items.
import { digestOf } from "../support/digest.ts";
import { isObject } from "../support/json.ts";
import { type Mark, notRun, type Rows } from "./marks.ts";

export interface Side {
  marks: Mark[];
  rows?: () => Rows;
}

export interface Pairing {
  /** Every item of either batch. One that a batch lacks counts there as not run. */
  pairs: [Mark, Mark][];
  /** How many pairs differ in some of their input, as when each batch holds one system's answers. */
  inputsDiffer: number;
}

export async function pairItems(first: Side, second: Side): Promise<Pairing | undefined> {
  const byId = pairBy(first.marks, second.marks, ({ item }) => item?.toString());
  const inputsDiffer = byId.shared.filter(
    ([a, b]) => a.inputDigest && b.inputDigest && a.inputDigest !== b.inputDigest,
  ).length;
  if (byId.shared.length > 0 && inputsDiffer === 0) return { pairs: byId.all, inputsDiffer };

  // Rows with no id are numbered, so the same rows in another order have other ids.
  const byInput = pairBy(first.marks, second.marks, ({ inputDigest }) => inputDigest);
  if (byInput.shared.length === Math.min(first.marks.length, second.marks.length))
    return { pairs: byInput.all, inputsDiffer: 0 };
  const alike = byId.shared.length > 0 && (await shareAColumn(first, second));
  return alike ? { pairs: byId.all, inputsDiffer } : undefined;
}

function pairBy(first: Mark[], second: Mark[], keyOf: (mark: Mark) => string | undefined) {
  const free = new Map<string | undefined, Mark[]>();
  for (const mark of second.toReversed()) {
    const key = keyOf(mark);
    if (free.has(key)) free.get(key)!.push(mark);
    else if (key !== undefined) free.set(key, [mark]);
  }
  const shared: [Mark, Mark][] = [];
  const alone: [Mark, Mark][] = [];
  for (const mark of first) {
    const other = free.get(keyOf(mark))?.pop();
    if (other) shared.push([mark, other]);
    else if (mark.item !== undefined) alone.push([mark, notRun()]);
  }
  const taken = new Set(shared.map(([, other]) => other));
  for (const mark of second)
    if (!taken.has(mark) && mark.item !== undefined) alone.push([notRun(), mark]);
  const all = [...shared, ...alone];
  while (all.length < Math.max(first.length, second.length)) all.push([notRun(), notRun()]);
  return { shared, all };
}

/** Whether some column besides the id varies from item to item, and is the same in both batches. */
async function shareAColumn(first: Side, second: Side): Promise<boolean> {
  const cells = new Map<string, Map<string, string>>();
  for await (const { id, input } of first.rows?.() ?? []) {
    for (const [column, cell] of Object.entries(isObject(input) ? input : {}))
      cells.set(column, (cells.get(column) ?? new Map()).set(String(id), digestOf(cell)));
  }
  for await (const { id, input } of second.rows?.() ?? []) {
    for (const [column, digests] of cells) {
      const digest = digests.get(String(id));
      if (digest && digest !== digestOf(isObject(input) && input[column])) cells.delete(column);
    }
  }
  return [...cells].some(
    ([column, digests]) =>
      second.rows && !/^id$/i.test(column) && new Set(digests.values()).size > 1,
  );
}
