// `batch --retry-exhausted`.
import type { Identity } from "../batch/identity.ts";
import type { ResultsFile } from "../batch/results-file.ts";
import { mergeRetry, openRetry } from "../batch/retry.ts";
import type { FileBatch } from "../batch/to-file.ts";
import type { Client } from "../client.ts";
import type { Halt } from "../contract/batch.ts";
import { plural } from "../support/text.ts";
import { type BatchFlags, flagsAfter, runWithProgress } from "./fill-file.ts";
import { note } from "./output.ts";

/** What became of the items that were to run again. Those that failed or did not run keep their lines. */
export interface Retried {
  replaced: number;
  failed: number;
  notRun: number;
}

/** `identity` is that of this command's task, and `due` holds the operations of the lines to replace. */
export async function retryItems(
  client: Client,
  file: ResultsFile,
  { identity, due }: { identity: Identity; due: Set<string> },
  flags: BatchFlags,
  batch: FileBatch,
): Promise<{ halt?: Halt; retried: Retried }> {
  // Rows may have moved since they were chosen, and so have other ids.
  const ids = new Set<string>();
  for await (const { item, operation } of file.lines())
    if (due.has(operation)) ids.add(String(item));
  note(`${plural(ids.size, "item")} to run again.`);
  if (ids.size === 0) return { retried: { replaced: 0, failed: 0, notRun: 0 } };
  async function* items() {
    for await (const item of batch.items()) if (ids.has(String(item.id))) yield item;
  }
  const retry = await openRetry(file, { ...identity, total: ids.size });
  try {
    const { definitions } = file.kept;
    const halt = await runWithProgress(client, retry, flagsAfter(flags, file), {
      ...batch,
      items,
      definitions,
    });
    const replaced = await mergeRetry(file, retry);
    const kept = ids.size - replaced;
    if (kept > 0)
      note(`The earlier result stands for ${plural(kept, "item")} that failed or did not run.`);
    return { halt, retried: { replaced, failed: retry.counts.failed, notRun: retry.notRun } };
  } finally {
    await retry.close();
  }
}
