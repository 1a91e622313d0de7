import { existsSync } from "node:fs";
import { parseJson } from "../batch/files/json-rows.ts";
import { type Outcome, outcomeSchema } from "../contract/outcome.ts";
import { mayHaveDispatched, succeeded } from "../contract/status.ts";
import { outcomeOfStop } from "../loop/outcome.ts";
import { Stop } from "../loop/stop.ts";
import { historyOf, readRun } from "../runtime/history/read-run.ts";
import { reconcile as settle, type Reconciled } from "../schedulers/reconcile.ts";
import { UsageError } from "../support/errors.ts";
import { parseOrExplain } from "../support/parse.ts";
import { openSource, readAll } from "../support/text-file.ts";
import { printable } from "../support/text.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { type OutputFlags, printResult } from "./output.ts";
import { loadOne } from "./task-flags.ts";
import { recallTask } from "./task-index.ts";

interface Flags extends OutputFlags {
  cancel?: boolean;
  task?: string;
}

export default async function reconcile(idOrFile: string, flags: Flags): Promise<number> {
  const { outcome, taskQueue } = await findOutcome(idOrFile);
  if (flags.cancel && succeeded(outcome)) {
    throw new UsageError(
      `--cancel: the run ended as ${outcome.status}, and only the jobs of a run that stopped are withdrawn`,
    );
  }
  let jobs: Reconciled[] = [];
  if (mayHaveDispatched(outcome)) {
    const path = flags.task ?? recallTask(outcome.task, taskQueue);
    if (!path)
      throw new UsageError(
        `the task "${outcome.task}" was not run from here; give its file with --task`,
      );
    jobs = await settle(await loadOne(path, { name: outcome.task }), outcome, flags);
  }
  const lines = jobs.map(
    ({ key, recorded, found, detail, withdrawn }) =>
      `${key} (recorded ${recorded}): ${found.replace("_", " ")}${withdrawn ? ", now withdrawn" : ""}: ${detail}`,
  );
  await printResult(
    flags,
    { operation: outcome.operation, jobs },
    () => printable(lines.join("\n")) || "No job was dispatched.",
  );
  return jobs.some(({ found }) => found === "unanswered") ? EXIT.failed : EXIT.ok;
}

async function findOutcome(idOrFile: string): Promise<{ outcome: Outcome; taskQueue?: string }> {
  if (idOrFile === "-" || (idOrFile.endsWith(".json") && existsSync(idOrFile))) {
    const saved = parseJson(await readAll(await openSource(idOrFile)), idOrFile);
    return { outcome: parseOrExplain(outcomeSchema, saved, idOrFile) as Outcome };
  }
  const { outcome, progress, running, taskQueue } = await withSession(async (session) =>
    readRun(await historyOf(session, idOrFile), idOrFile),
  );
  if (running)
    throw new UsageError(
      `"${idOrFile}" is still running; wait for it, or end it with "mendloop cancel"`,
    );
  if (!progress)
    throw new UsageError(`"${idOrFile}" was terminated before it began, so it sent no job`);
  return {
    outcome:
      outcome ?? outcomeOfStop(progress, new Stop("cancelled", "The workflow was terminated.")),
    taskQueue,
  };
}
