import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { analyseExperiment } from "../analysis/experiment/analyse.ts";
import { type Design, designExperiment } from "../analysis/experiment/design.ts";
import {
  checkExpectations,
  earnsRepair,
  firstAttempts,
  forks,
  loadResults,
  trialsOf,
} from "../analysis/experiment/stages.ts";
import { experimentSections } from "../analysis/views/experiment.ts";
import { drawSections } from "../analysis/views/table.ts";
import { readItems } from "../batch/files/items.ts";
import { type Survey, surveyItems } from "../batch/files/survey.ts";
import { ResultsFile } from "../batch/results-file.ts";
import type { FileBatch } from "../batch/to-file.ts";
import type { Client } from "../client.ts";
import { UsageError } from "../support/errors.ts";
import { openSource } from "../support/text-file.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { fingerprintOf } from "../task/fingerprint.ts";
import type { AnyTask } from "../task/task.ts";
import { withClient } from "./connect.ts";
import { EXIT } from "./exit.ts";
import {
  type BatchFlags,
  checkBatchFlags,
  exitCodeOfHalt,
  fillFile,
  FINISHING,
  flagsAfter,
} from "./fill-file.ts";
import { note, onInterrupt, type OutputFlags, printResult } from "./output.ts";
import { reportWriter } from "./report-file.ts";
import { editedModel, loadOne, modelAt, requireUsable, type TaskFlags } from "./task-flags.ts";

interface Flags extends TaskFlags, BatchFlags, OutputFlags {
  models?: string[];
  arms?: string[];
  seed: number;
}

export default async function experiment(
  path: string,
  itemsPath: string,
  flags: Flags,
): Promise<number> {
  checkBatchFlags(flags);
  const task = await loadOne(path, flags);
  const design = designExperiment(task, modelsOf(task, flags.models), flags.seed, flags.arms);
  for (const variant of design.variants) await requireUsable(variant, path);
  const source = await openSource(itemsPath);
  const survey = await surveyItems(source, task);
  const items = () => readItems(source);
  await checkExpectations(design, items);
  await mkdir(flags.out, { recursive: true }).catch((error: Error) => {
    throw new UsageError(`--out: ${error.message}; give a folder`);
  });
  const [saveJson, savePage] = [
    await reportWriter(join(flags.out, "report.json")),
    await reportWriter(join(flags.out, "report.html")),
  ];

  return withClient({ tasks: design.variants }, async (client) => {
    const stage = stageRunner(client, design, survey, flags);
    const first = await stage("first", survey.total * design.models.length, {
      items: () => firstAttempts(design, items),
      keepReplies: true,
    });
    if (typeof first === "number") return first;
    const forked = [...first.values()].filter(earnsRepair).length;
    const repairs = await stage("arms", forked * design.arms.length, {
      items: () => forks(design, items, first),
    });
    if (typeof repairs === "number") return repairs;

    const about = {
      task: task.name,
      seed: design.seed,
      maxAttempts: task.limits.maxAttempts,
      arms: design.arms,
    };
    const report = analyseExperiment(about, await trialsOf(design, items, first, repairs));
    const { experimentPage } = await import("../analysis/views/experiment-page.ts");
    saveJson(`${JSON.stringify(report, null, 2)}\n`);
    savePage(experimentPage(report));
    await printResult(flags, report, () => drawSections(experimentSections(report)));
    note(`The report is also in ${join(flags.out, "report.html")} and report.json.`);
    return [...first.values(), ...repairs.values()].some(({ status }) => status === "failed")
      ? EXIT.failed
      : EXIT.ok;
  });
}

/** Each stage gives its results, or an exit code if it ended short. */
function stageRunner(client: Client, design: Design, survey: Survey, flags: Flags) {
  const signal = onInterrupt(FINISHING);
  const task = design.variants.map(fingerprintOf).join();
  let left = flags;
  return async (
    name: "first" | "arms",
    total: number,
    batch: Pick<FileBatch, "items" | "keepReplies">,
  ) => {
    const path = join(flags.out, `${name}.jsonl`);
    const identity = {
      name: design.task.name,
      id: flags.id && `${flags.id}.${name}`,
      total,
      task,
      items: survey.fingerprint,
    };
    const file = await ResultsFile.open(path, identity, flags.retryFailed);
    note(name === "first" ? "First attempts" : "Repairs of those that failed, in every arm");
    const halt = await fillFile(client, file, left, {
      ...batch,
      survey,
      task: design.task.name,
      signal,
    }).finally(() => file.close());
    left = flagsAfter(left, file);
    return file.items.size < total || halt ? exitCodeOfHalt(halt) : loadResults(path);
  };
}

function modelsOf(
  { definition: { model } }: AnyTask,
  names?: string[],
): Record<string, TaskDefinition["model"]> {
  if (!names)
    return {
      [typeof model === "function" ? "model" : "modelId" in model ? model.modelId : model.name]:
        model,
    };
  return Object.fromEntries(
    names.map((label) => {
      const [name, baseUrl] = label.split(/@(?=https?:)/);
      return [label, editedModel(baseUrl ? modelAt(model, baseUrl) : model, { model: name })];
    }),
  );
}
