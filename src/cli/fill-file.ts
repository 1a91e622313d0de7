// What `batch` and each stage of `experiment` share.
import { capsAfter } from "../batch/allowance.ts";
import { optionsSchema } from "../batch/options.ts";
import type { ResultsFile } from "../batch/results-file.ts";
import { completeFile, type FileBatch } from "../batch/to-file.ts";
import type { Client } from "../client.ts";
import type { Halt, ItemResult } from "../contract/batch.ts";
import { UsageError } from "../support/errors.ts";
import { parseOrExplain } from "../support/parse.ts";
import { plural } from "../support/text.ts";
import { EXIT } from "./exit.ts";
import { note } from "./output.ts";
import { progressBar } from "./progress.ts";

export interface BatchFlags {
  out: string;
  id?: string;
  concurrency: number;
  maxBatchTokens?: number;
  maxBatchCost?: number;
  retryFailed?: boolean;
}

export const FINISHING = "Finishing the items in flight; the same command will go on from there.";

export function checkBatchFlags({ concurrency, maxBatchTokens, maxBatchCost }: BatchFlags): void {
  parseOrExplain(optionsSchema.shape.concurrency, concurrency, "--concurrency");
  parseOrExplain(optionsSchema.shape.maxTokens, maxBatchTokens, "--max-batch-tokens");
  parseOrExplain(optionsSchema.shape.maxCost, maxBatchCost, "--max-batch-cost");
}

function capsOf({ maxBatchTokens, maxBatchCost }: BatchFlags, { path, unpriced }: ResultsFile) {
  if (maxBatchCost !== undefined && unpriced > 0)
    throw new UsageError(
      `--max-batch-cost: ${path} has ${plural(unpriced, "result")} of unknown cost, which it could not count; use --max-batch-tokens`,
    );
  return { maxTokens: maxBatchTokens, maxCost: maxBatchCost };
}

/** The flags for work that follows a file's, under the same limits. */
export function flagsAfter<Flags extends BatchFlags>(flags: Flags, file: ResultsFile): Flags {
  const { maxTokens, maxCost } = capsAfter(capsOf(flags, file), file.spent);
  return { ...flags, maxBatchTokens: maxTokens, maxBatchCost: maxCost };
}

/** Runs what the file lacks under a progress bar, and says what went wrong. */
export async function runWithProgress(
  client: Client,
  file: ResultsFile,
  flags: BatchFlags,
  batch: FileBatch,
): Promise<Halt | undefined> {
  const { concurrency, retryFailed } = flags;
  const warned = new Set<string>();
  let hasFailed = false;
  const caps = capsOf(flags, file);
  const bar = progressBar(file, file.identity.total);
  const options = {
    concurrency,
    ...caps,
    retryFailed,
    onResult({ status, steps }: ItemResult) {
      hasFailed ||= status === "failed";
      for (const warning of steps.flatMap(({ warnings = [] }) => warnings))
        if (warned.size < warned.add(warning).size) note(`mendloop: ${warning}`);
      bar.update();
    },
    onNote: note,
    ...batch,
  };
  const halt = await completeFile(client, file, options).finally(() => bar.stop());
  if (halt) note(`Halted: ${halt.message}`);
  if (file.lastFailure && halt?.cause !== "setup")
    note(`The last failure${hasFailed ? "" : ", from an earlier command"}: ${file.lastFailure}`);
  return halt;
}

/** The same, and says how to go on if it ends short. */
export async function fillFile(
  client: Client,
  file: ResultsFile,
  flags: BatchFlags,
  batch: FileBatch,
): Promise<Halt | undefined> {
  const halt = await runWithProgress(client, file, flags, batch);
  const left = file.notRun + file.starved;
  if (left > 0) {
    const first = {
      setup: "Fix the cause, then run",
      tokens: "Raise --max-batch-tokens and run",
      cost: "Raise --max-batch-cost and run",
      none: "Run",
    }[halt?.cause ?? "none"];
    note(`${plural(left, "item")} not run. ${first} the same command to go on.`);
  }
  if (file.retriable > 0)
    note(`Add --retry-failed to run the ${plural(file.retriable, "failed item")} again.`);
  if (file.counts.failed > file.retriable)
    note('Failed items that may have sent a job are never run again; see "mendloop reconcile".');
  return halt;
}

/** For a file that is not complete. */
export function exitCodeOfHalt(halt: Halt | undefined): number {
  return halt ? (halt.cause === "setup" ? EXIT.failed : EXIT.stopped) : EXIT.interrupted;
}
