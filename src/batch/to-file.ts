import type { Halt } from "../contract/batch.ts";
import type { BatchRun } from "./driver.ts";
import type { BatchItem } from "./feed.ts";
import type { BatchOptions } from "./options.ts";
import type { ResultsFile } from "./results-file.ts";

interface Batcher {
  batch(task: string, items: AsyncIterable<BatchItem>, options: BatchOptions): BatchRun;
}

export interface FileBatch extends Omit<BatchOptions, "id" | "kept"> {
  task: string;
  /** Called once for each pass over the items. */
  items: () => AsyncIterable<BatchItem>;
  retryFailed?: boolean;
  /** Aborting it lets the items in flight finish. */
  signal: AbortSignal;
  onResult?: () => void;
}

/** Runs whatever a results file still lacks, and adds it. */
export async function completeFile(
  client: Batcher,
  file: ResultsFile,
  batch: FileBatch,
): Promise<Halt | undefined> {
  file.markSettled(false);
  if (file.starved > 0 || (batch.retryFailed && file.retriable > 0)) {
    // Whatever the last round still has in flight must land first, or it would be paid for twice.
    await pass(client, file, { ...batch, signal: AbortSignal.abort() });
    await file.beginRound(batch.retryFailed);
  }
  const halt = await pass(client, file, batch);
  file.markSettled(true);
  return halt;
}

async function pass(
  client: Batcher,
  file: ResultsFile,
  { task, items, signal, onResult, retryFailed: _retry, ...options }: FileBatch,
) {
  const run = client.batch(task, items(), {
    ...options,
    id: file.batchId,
    kept: { items: file.items, tokens: file.tokens },
  });
  if (signal.aborted) run.drain();
  signal.addEventListener("abort", () => run.drain());
  for await (const result of run) {
    file.add(result);
    onResult?.();
  }
  return run.halt;
}
