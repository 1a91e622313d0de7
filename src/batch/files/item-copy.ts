// A batch keeps a copy of its items beside its results. A report takes its columns from there, so the
// items file may be edited, moved or piped in.
import { createWriteStream, existsSync, renameSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { inLargePieces } from "../../support/pieces.ts";
import { readLines } from "../../support/text-file.ts";
import type { Item } from "./items.ts";
import type { Manifest } from "./results.ts";
import { shortened } from "./shorten.ts";

/** No report shows more of a cell, and no spreadsheet holds more. */
export const CELL_CHARS = 32_000;

const copyPath = (results: string) => `${results}.batch.items`;

export function hasItemCopy(results: string, manifest?: Manifest): boolean {
  return (
    manifest !== undefined &&
    manifest.itemsCopied === manifest.items &&
    existsSync(copyPath(results))
  );
}

export async function writeItemCopy(results: string, items: AsyncIterable<Item>): Promise<void> {
  async function* lines() {
    for await (const { id, input } of items)
      yield `${JSON.stringify({ id, input: shortened(input, CELL_CHARS) })}\n`;
  }
  const next = `${copyPath(results)}.new`;
  await pipeline(
    inLargePieces(lines()),
    createWriteStream(next, { mode: statSync(results).mode, flush: true }),
  );
  renameSync(next, copyPath(results));
}

export async function* readItemCopy(results: string): AsyncGenerator<Item> {
  const path = copyPath(results);
  for await (const { text } of readLines({ path, name: path })) yield JSON.parse(text) as Item;
}
