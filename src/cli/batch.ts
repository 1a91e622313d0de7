import { existsSync } from "node:fs";
import { extname } from "node:path";
import { readItems } from "../batch/files/items.ts";
import { readManifest } from "../batch/files/results.ts";
import { surveyItems } from "../batch/files/survey.ts";
import { ResultsFile } from "../batch/results-file.ts";
import { findRetriable } from "../batch/retry.ts";
import type { Client } from "../client.ts";
import type { Halt } from "../contract/batch.ts";
import { UsageError } from "../support/errors.ts";
import { openSource } from "../support/text-file.ts";
import { ratesOf } from "../task/task.ts";
import { editedTaskIn, identityOf } from "./batch-identity.ts";
import { withClient } from "./connect.ts";
import { EXIT } from "./exit.ts";
import {
  type BatchFlags,
  checkBatchFlags,
  exitCodeOfHalt,
  fillFile,
  FINISHING,
} from "./fill-file.ts";
import { onInterrupt, type OutputFlags, printResult } from "./output.ts";
import { countsOf } from "./progress.ts";
import { type Retried, retryItems } from "./retry-items.ts";
import { type TaskFlags, targetOf } from "./task-flags.ts";
import { rememberTask } from "./task-index.ts";

interface Flags extends TaskFlags, BatchFlags, OutputFlags {
  attach?: string[];
  retryExhausted?: boolean;
  dispatch?: boolean;
  taskQueue?: string;
}

interface Ending {
  halt?: Halt;
  retried?: Retried;
}

/** A program that goes by the name would misread JSONL. */
const OTHER_FORMATS = /^\.([ct]sv|xlsx?|ods|parquet|html?)$/i;

export default async function batch(
  path: string,
  itemsPath: string,
  flags: Flags,
): Promise<number> {
  checkBatchFlags(flags);
  const { attach, dispatch, id, out, retryFailed, retryExhausted } = flags;
  requireJsonl(out);
  const target = await targetOf(path, flags);
  const { name, task, limits, serve } = target;
  if (task && flags.maxBatchCost !== undefined && "tasks" in serve) await ratesOf(task);
  const source = { ...(await openSource(itemsPath)), attach };
  const survey = await surveyItems(source, task);
  const { total, fingerprint } = survey;
  const identity = { ...identityOf(target, dispatch), id, total, items: fingerprint };
  // A retry may use another model or other limits. The file then stays its first task's.
  const firstTask = retryExhausted ? await editedTaskIn(out, identity, path, flags) : undefined;
  const file = await ResultsFile.open(out, { ...identity, ...firstTask }, retryFailed);

  async function* items() {
    for await (const item of readItems(source)) yield { id: item.id, input: item.input };
  }
  async function run(client: Client): Promise<Ending> {
    rememberTask(task, path, client.taskQueue);
    const signal = onInterrupt(FINISHING);
    const work = { task: name, items, survey, limits, dispatch, signal };
    // An item that stops during this command is not run a second time by it.
    const due = retryExhausted ? await findRetriable(file, firstTask && retryFailed) : undefined;
    const halt = firstTask
      ? undefined
      : await fillFile(client, file, flags, { ...work, followsRows: true });
    if (!due || halt || signal.aborted) return { halt };
    return retryItems(client, file, { identity, due }, flags, work);
  }
  const ending = await withClient(serve, run).finally(() => file.close());
  await printSummary(file, ending, flags);
  return exitCodeOf(file, ending);
}

function requireJsonl(out: string): void {
  if (!OTHER_FORMATS.test(extname(out)) || (existsSync(out) && readManifest(out))) return;
  throw new UsageError(
    `--out: results are written as JSONL, so name the file like results.jsonl; "mendloop report results.jsonl --csv FILE" then gives a spreadsheet`,
  );
}

function printSummary(file: ResultsFile, { halt, retried }: Ending, flags: Flags): Promise<void> {
  const { path: out, counts: byStatus, notRun } = file;
  const { total } = file.identity;
  return printResult(
    flags,
    { id: file.batchId, out, total, byStatus, notRun, retried, halt },
    () =>
      `${countsOf(file)}${notRun > 0 ? `, ${notRun} not run` : ""}, of ${total} items, in ${out}`,
  );
}

function exitCodeOf({ counts, notRun }: ResultsFile, { halt, retried }: Ending): number {
  if (counts.failed > 0 || retried?.failed) return EXIT.failed;
  if (notRun > 0 || retried?.notRun) return exitCodeOfHalt(halt);
  return counts.repair_exhausted > 0 ? EXIT.stopped : EXIT.ok;
}
