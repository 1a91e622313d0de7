// Brings a results file into line with items that have been added, edited, moved or removed.
import { appendFileSync, existsSync, statSync } from "node:fs";
import type { ItemId, ItemResult } from "../contract/batch.ts";
import { digestOf } from "../support/digest.ts";
import { UsageError } from "../support/errors.ts";
import { readLines } from "../support/text-file.ts";
import { readItems } from "./files/items.ts";
import { parseResult } from "./files/results.ts";
import { Fingerprint, type Survey } from "./files/survey.ts";
import type { ResultsFile } from "./results-file.ts";

/** Holds the results of rows that have since changed or gone. One that comes back is not paid for again. */
export const asidePath = (results: string) => `${results}.replaced.jsonl`;

export function putAside({ path }: ResultsFile, result: ItemResult): void {
  appendFileSync(asidePath(path), `${JSON.stringify(result)}\n`, {
    mode: statSync(path).mode,
    flush: true,
  });
}

/** Keeps each result whose input is still among the items, under that item's id. Returns how many it set aside. */
export async function followItems(file: ResultsFile, survey: Survey): Promise<number> {
  const { unmatched, digestOfUnstamped } = await indexItems(file, survey);
  const stamped = (result: ItemResult) => ({
    ...result,
    inputDigest: result.inputDigest ?? digestOfUnstamped(result),
  });

  let shared = file.items.size === 0;
  for await (const result of file.lines())
    shared = unmatched.has(stamped(result).inputDigest) || shared;
  for await (const result of shared ? [] : setAside(file))
    shared ||= unmatched.has(result.inputDigest!);
  if (!shared) throw otherItems(file);

  /** Rows with no id are numbered, so a result moves with its row. Equal rows each need their own. */
  const placed = new Set<string>();
  const place = (result: ItemResult): ItemResult | undefined => {
    const ids = unmatched.get(result.inputDigest!);
    const item = ids?.has(result.item) ? result.item : ids?.values().next().value;
    if (item === undefined || placed.has(result.operation)) return undefined;
    ids!.delete(item);
    placed.add(result.operation);
    return { ...result, item };
  };
  let moved = 0;
  async function* lines() {
    for await (const line of file.lines()) {
      const result = stamped(line);
      const kept = place(result);
      if (kept) yield kept;
      else if (++moved) putAside(file, result);
    }
    for await (const result of setAside(file)) {
      const back = !(await survey.promptHasChanged(result)) && place(result);
      if (back) yield back;
    }
  }
  await file.rewrite(lines(), { items: survey.fingerprint, total: survey.total });
  return moved;
}

export const otherItems = ({ path }: ResultsFile) =>
  new UsageError(`${path}: it holds the results of other items; choose another --out`);

async function indexItems(file: ResultsFile, { source }: Survey) {
  const unmatched = new Map<string, Set<ItemId>>();
  // Lines of format 1 do not name their input, but the manifest vouches for its rows as a whole.
  const before = { fingerprint: new Fingerprint(), digests: new Map<string, string>() };
  for await (const { id, input } of readItems(source)) {
    const digest = digestOf(input);
    unmatched.set(digest, (unmatched.get(digest) ?? new Set()).add(id));
    if (before.digests.size === file.manifest.total) continue;
    before.fingerprint.add(id, input);
    before.digests.set(String(id), digest);
  }
  const onlyAddedTo = before.fingerprint.digest() === file.manifest.items;
  const digestOfUnstamped = ({ item }: ItemResult) => {
    if (onlyAddedTo) return before.digests.get(String(item))!;
    throw new UsageError(
      `${file.path}: it holds the results of other items, and mendloop 0.1.0 did not record which row each came from; ` +
        "add new rows only at the end, or choose another --out",
    );
  };
  return { unmatched, digestOfUnstamped };
}

async function* setAside({ path, batchId }: ResultsFile): AsyncGenerator<ItemResult> {
  if (!existsSync(asidePath(path))) return;
  for await (const { text } of readLines({ path: asidePath(path), name: asidePath(path) })) {
    const result = parseResult(text);
    if (result?.operation.startsWith(`${batchId}.`)) yield result;
  }
}
