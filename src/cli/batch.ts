import { readItems } from "../batch/files/items.ts";
import { surveyItems } from "../batch/files/survey.ts";
import { ResultsFile } from "../batch/results-file.ts";
import { openSource } from "../support/text-file.ts";
import { fingerprintOf } from "../task/fingerprint.ts";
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
import { type TaskFlags, targetOf } from "./task-flags.ts";
import { rememberTask } from "./task-index.ts";

interface Flags extends TaskFlags, BatchFlags, OutputFlags {
  dispatch?: boolean;
  taskQueue?: string;
}

export default async function batch(
  path: string,
  itemsPath: string,
  flags: Flags,
): Promise<number> {
  checkBatchFlags(flags);
  const { name, task, limits, serve } = await targetOf(path, flags);
  const { dispatch, id, out } = flags;
  const source = await openSource(itemsPath);
  const survey = await surveyItems(source, task);
  const { total, fingerprint } = survey;
  const definition = JSON.stringify([
    task ? fingerprintOf(task) : name,
    limits ?? {},
    dispatch ?? false,
  ]);
  const sendsJobs = dispatch || (task?.offersJobTool && task.limits.maxDispatches > 0);
  const identity = { name, id, total, task: definition, items: fingerprint, sendsJobs };
  const file = await ResultsFile.open(out, identity, flags.retryFailed);

  async function* items() {
    for await (const item of readItems(source)) yield { id: item.id, input: item.input };
  }
  const halt = await withClient(serve, (client) => {
    rememberTask(task, path, client.taskQueue);
    return fillFile(client, file, flags, {
      task: name,
      items,
      survey,
      followsRows: true,
      limits,
      dispatch,
      signal: onInterrupt(FINISHING),
    });
  }).finally(() => file.close());

  const { counts } = file;
  const notRun = total - file.items.size;
  const summary = { id: file.batchId, out, total, byStatus: counts, notRun, halt };
  await printResult(
    flags,
    summary,
    () =>
      `${countsOf(file)}${notRun > 0 ? `, ${notRun} not run` : ""}, of ${total} items, in ${out}`,
  );
  if (counts.failed > 0) return EXIT.failed;
  return notRun > 0 ? exitCodeOfHalt(halt) : counts.repair_exhausted > 0 ? EXIT.stopped : EXIT.ok;
}
