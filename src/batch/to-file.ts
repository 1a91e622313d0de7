import type { Halt, ItemResult } from "../contract/batch.ts";
import { mayHaveDispatched } from "../contract/status.ts";
import { itemSpend, plus } from "../contract/tokens.ts";
import { UsageError } from "../support/errors.ts";
import { plural, quote } from "../support/text.ts";
import { asidePath, followItems, otherItems, putAside } from "./changed-items.ts";
import type { BatchRun } from "./driver.ts";
import type { EarlierSegments } from "./earlier.ts";
import { type BatchItem, checkedItems } from "./feed.ts";
import { hasItemCopy, writeItemCopy } from "./files/item-copy.ts";
import { readItems } from "./files/items.ts";
import type { Survey } from "./files/survey.ts";
import type { BatchOptions, Kept } from "./options.ts";
import { canRetry, type ResultsFile, wasStarved } from "./results-file.ts";

interface Batcher {
  readonly serverName: string;
  batch(task: string, items: AsyncIterable<BatchItem>, options: BatchOptions): BatchRun;
}

export interface FileBatch extends Omit<BatchOptions, "id" | "kept" | "onProgress"> {
  task: string;
  items: () => AsyncIterable<BatchItem>;
  survey: Survey;
  /** Whether the items are the survey's rows, one for one, so that the file can follow changes to them. */
  followsRows?: boolean;
  retryFailed?: boolean;
  /** Those that an empty file must keep to. */
  definitions?: Kept["definitions"];
  /** Aborting it lets the items in flight finish. */
  signal: AbortSignal;
  onResult?: (result: ItemResult) => void;
  onNote?: (text: string) => void;
}

/** Runs whatever a results file still lacks, and adds it. */
export async function completeFile(
  client: Batcher,
  file: ResultsFile,
  batch: FileBatch,
): Promise<Halt | undefined> {
  const {
    task,
    items,
    survey,
    signal,
    retryFailed,
    followsRows,
    definitions = {},
    ...options
  } = batch;
  const runsAgain = (result: ItemResult) => wasStarved(result) || (retryFailed && canRetry(result));
  const open = () =>
    client.batch(task, items(), {
      ...options,
      id: file.batchId,
      kept: file.kept,
      onProgress: (progress) => file.update(progress),
    });

  const rowsChanged = file.manifest.items !== survey.fingerprint;
  if (rowsChanged && !followsRows && file.items.size > 0) throw otherItems(file);
  for await (const result of file.lines()) {
    if (!runsAgain(result) && (await survey.promptHasChanged(result)))
      throw changedPrompt(file, result);
  }
  const earlier = await open().earlier();
  checkNothingLost(earlier, file, client.serverName, batch);
  if (rowsChanged && !followsRows) {
    await earlier.match(checkedItems(task, items()));
    file.update({ items: survey.fingerprint });
  }
  await fetchEarlier(earlier, file, client.serverName, batch);
  if (rowsChanged && followsRows && file.items.size > 0) {
    const moved = await followItems(file, survey);
    if (moved > 0)
      batch.onNote?.(
        `${plural(moved, "result")} of rows that have changed or gone went to ${asidePath(file.path)}.`,
      );
  }
  if (file.starved > 0 || (retryFailed && file.retriable > 0))
    await file.rewrite(without(file.lines(), runsAgain));

  file.update({
    items: survey.fingerprint,
    question: file.identity.question,
    total: file.identity.total,
    settled: false,
    server: client.serverName,
    ...(file.items.size === 0 && { definitions }),
  });
  // The fingerprint covers the bytes of an attached file, and the copy has its name.
  if (followsRows && (survey.source.attach || !hasItemCopy(file.path, file.manifest))) {
    await writeItemCopy(file.path, readItems({ ...survey.source, attach: undefined }));
    file.update({ itemsCopied: survey.fingerprint });
  }
  const run = open();
  if (signal.aborted) run.drain();
  signal.addEventListener("abort", () => run.drain());
  let changed: ItemResult | undefined;
  for await (const result of run) {
    if (await addIfCurrent(file, result, batch)) continue;
    changed ??= result;
    run.drain();
  }
  markSettled(file, file.kept.segments.begun);
  if (changed) throw changedPrompt(file, changed);
  return run.halt;
}

/** Without an earlier go's segments, nothing says which of its unfinished items were paid for or sent. */
function checkNothingLost(
  { lost, ids }: EarlierSegments,
  file: ResultsFile,
  server: string,
  { onNote }: FileBatch,
): void {
  const { settled, server: lastServer = settled === undefined ? server : undefined } =
    file.manifest;
  if (settled || (lost === 0 && (ids.length > 0 || lastServer === server))) return;
  const problem = `${file.path}: it may lack results of an earlier go${whereIsIt(lastServer, server)}.`;
  if (file.identity.sendsJobs || file.counts.dispatched > 0)
    throw new UsageError(
      `${problem} Going on here could send jobs twice. ${wayOut(lastServer === server)}`,
    );
  onNote?.(`${problem} The items that have no line will run again.`);
}

/** Whatever an earlier go still has on the server must land first, or it would be paid for twice. */
async function fetchEarlier(
  earlier: EarlierSegments,
  file: ResultsFile,
  server: string,
  batch: FileBatch,
): Promise<void> {
  if (earlier.ids.length > 0)
    file.update({
      settled: false,
      server,
      segments: { ...file.kept.segments, begun: earlier.last },
    });
  // A file that is being rebuilt does not know yet which of an id's inputs is the one it wants.
  const rebuilding = file.manifest.items === "";
  let changed: ItemResult | undefined;
  for await (const { result } of earlier.results(rebuilding ? new Set() : file.items)) {
    if (file.items.has(String(result.item))) putAside(file, result);
    else if (!(await addIfCurrent(file, result, batch)) && mayHaveDispatched(result))
      changed ??= result;
  }
  markSettled(file, earlier.last);
  if (changed) throw changedPrompt(file, changed);
}

function whereIsIt(lastServer: string | undefined, server: string): string {
  if (lastServer === server)
    return `, and ${server} no longer has its record, which has passed retention or been deleted`;
  return lastServer
    ? ` on ${lastServer}, and this command uses ${server}`
    : `, and ${server} has no record of it`;
}

function wayOut(sameServer: boolean): string {
  const byHand = "ask the scheduler which jobs it has, and run the other rows under a new --out";
  return sameServer
    ? `To finish, ${byHand}.`
    : `Use the server that it began on: run it from the same folder, or set MENDLOOP_HOME or TEMPORAL_ADDRESS. If that one is gone, ${byHand}.`;
}

function markSettled(file: ResultsFile, segments: number): void {
  file.update({ settled: true, segments: { begun: segments, read: segments } });
}

/** A result of another prompt is left out, unless it may have sent a job. What it cost still counts. */
async function addIfCurrent(
  file: ResultsFile,
  result: ItemResult,
  { survey, onResult }: FileBatch,
): Promise<boolean> {
  const current = !(await survey.promptHasChanged(result));
  if (current || mayHaveDispatched(result)) file.add(result);
  else file.recordSpent(plus(file.spent, itemSpend(result)));
  onResult?.(result);
  return current;
}

const changedPrompt = ({ path }: ResultsFile, { item }: ItemResult) =>
  new UsageError(
    `${path}: the prompt for item ${quote(item)} is not the one that this batch began with, as something that it reads has changed; ` +
      "put that back or choose another --out, or set promptVaries if the prompt is meant to change",
  );

async function* without<T>(
  values: AsyncIterable<T>,
  unwanted: (value: T) => unknown,
): AsyncGenerator<T> {
  for await (const value of values) if (!unwanted(value)) yield value;
}
