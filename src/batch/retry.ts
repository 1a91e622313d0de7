// Runs stopped items again. They are a batch of their own, with a results file of their own, whose
// lines replace the old ones only at the end. So no kill and no wrong model name can lose a result.
import type { ItemResult } from "../contract/batch.ts";
import { mayHaveDispatched } from "../contract/status.ts";
import { UsageError } from "../support/errors.ts";
import { readManifest, removeResults } from "./files/results.ts";
import type { Identity } from "./identity.ts";
import { canRetry, ResultsFile, wasStarved } from "./results-file.ts";

const retryPath = (results: string) => `${results}.batch.retry`;

const wasStopped = (result: ItemResult) =>
  result.status === "repair_exhausted" && !mayHaveDispatched(result);

/** The operations of the items that stopped, and perhaps of those that failed. */
export async function findRetriable(file: ResultsFile, alsoFailed = false): Promise<Set<string>> {
  const operations = new Set<string>();
  for await (const result of file.lines())
    if (wasStopped(result) || (alsoFailed && canRetry(result))) operations.add(result.operation);
  return operations;
}

/** Opens the file of a retry that was killed, or else a new one. */
export async function openRetry(file: ResultsFile, identity: Identity): Promise<ResultsFile> {
  const path = retryPath(file.path);
  const id = `${file.manifest.id}.retry${file.nextRetry}`;
  const earlier = readManifest(path);
  // A kill may have come after it was merged and before it was removed.
  if (earlier?.id !== id) removeResults(path);
  else if (earlier.task !== identity.task)
    throw new UsageError(
      `${file.path}: a retry with another model or other limits was killed; finish it with its own command first`,
    );
  return ResultsFile.open(path, { ...identity, id });
}

/** A failure says nothing of the item, so it replaces no stop. Returns how many lines were replaced. */
export async function mergeRetry(file: ResultsFile, retry: ResultsFile): Promise<number> {
  const replacing = new Set<string>();
  for await (const result of retry.lines())
    if (!canRetry(result) && !wasStarved(result)) replacing.add(String(result.item));
  async function* lines() {
    for await (const old of file.lines()) if (!replacing.has(String(old.item))) yield old;
    for await (const next of retry.lines()) if (replacing.has(String(next.item))) yield next;
  }
  await file.rewrite(lines(), { retries: (file.manifest.retries ?? 0) + 1 }, retry.spent);
  removeResults(retry.path);
  return replacing.size;
}
