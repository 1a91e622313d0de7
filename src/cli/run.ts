import { setTimeout as sleep } from "node:timers/promises";
import { cutBy, drawOutcome, drawStep } from "../analysis/views/run.ts";
import { attachFiles } from "../batch/files/attachments.ts";
import { parseJson } from "../batch/files/json-rows.ts";
import { checkInput } from "../batch/files/survey.ts";
import { type Limits, type SomeLimits, someLimitsSchema } from "../contract/limits.ts";
import type { Outcome, Step } from "../contract/outcome.ts";
import { parseRequest } from "../contract/request.ts";
import type { RunHandle } from "../runtime/run-handle.ts";
import { UsageError } from "../support/errors.ts";
import { openSource, readAll } from "../support/text-file.ts";
import { duration } from "../support/text.ts";
import { usesInput } from "../task/prompt-templates.ts";
import { isTemplated } from "../task/task.ts";
import { withClient } from "./connect.ts";
import { exitCodeOf } from "./exit.ts";
import { note, onInterrupt, type OutputFlags, printResult } from "./output.ts";
import { flagName, type TaskFlags, targetOf } from "./task-flags.ts";
import { rememberTask } from "./task-index.ts";

interface Flags extends TaskFlags, OutputFlags {
  input?: string;
  inputJson?: string;
  attach?: string[];
  id?: string;
  draft?: string;
  dispatch?: boolean;
  taskQueue?: string;
}

const LOOK_EVERY_MS = 250;
const SILENCE_MS = 3000;

export default async function run(path: string, flags: Flags): Promise<number> {
  const { name, task, limits, serve } = await targetOf(path, flags);
  const draft = flags.draft === undefined ? undefined : await readFlagFile(flags.draft);
  const input = await attachFiles(await inputOf(flags), flags.attach ?? [], ".");
  const request = { input, draft, dispatch: flags.dispatch, limits };
  parseRequest({ task: name, ...request }, "--input");
  if (request.input === undefined && task && usesInput(task.definition))
    throw new UsageError(
      `--input: is missing, and the prompt of ${path} uses it; give --input or --input-json`,
    );
  const looksLikeJson = /^\s*\{/.test(flags.input ?? "");
  const inputFlag = looksLikeJson ? "--input (text; for JSON use --input-json)" : "--input";
  // A prompt function runs only under the run's deadline.
  if (task && isTemplated(task)) await checkInput(task, request.input, inputFlag);
  if (flags.dispatch && task && !task.scheduler && task.limits.maxDispatches > 0) {
    throw new UsageError(`--dispatch: ${path} has no scheduler; add one`);
  }

  return withClient(serve, async (client) => {
    rememberTask(task, path, client.taskQueue);
    const handle = await client.start(task ?? name, { ...request, id: flags.id });
    onInterrupt("Cancelling the run.").addEventListener(
      "abort",
      () => void handle.cancel().catch(() => {}),
    );
    const outcome = flags.json ? await handle.result() : await follow(handle, flags.taskQueue);
    if (!flags.json) noteLimitsKept(limits, outcome);
    await printResult(flags, outcome, () => drawOutcome(outcome));
    return exitCodeOf(outcome);
  });
}

/** Running workers keep their task's limit where a flag asks for more. */
function noteLimitsKept(asked: SomeLimits | undefined, { limits }: Outcome): void {
  for (const [field, wanted] of Object.entries(someLimitsSchema.parse(asked ?? {}))) {
    const kept = limits?.[field as keyof Limits];
    if (kept !== undefined && kept < wanted!)
      note(
        `${flagName(field)} cannot raise the limit of the workers' task, which is ${field === "deadline" ? duration(kept) : kept}.`,
      );
  }
}

const readFlagFile = async (path: string) => readAll(await openSource(path));

async function inputOf({ input, inputJson }: Flags): Promise<unknown> {
  if (inputJson === undefined) return input;
  return parseJson(
    inputJson.startsWith("@") ? await readFlagFile(inputJson.slice(1)) : inputJson,
    "--input-json",
  );
}

/** Shows each step as it is decided, and says so if the workers of `taskQueue` are silent. */
async function follow(handle: RunHandle, taskQueue?: string): Promise<Outcome> {
  note(`run ${handle.id}${handle.joined ? " (begun earlier; a new --id would run it again)" : ""}`);
  const over = new AbortController();
  let shown = 0;
  const show = (steps: Step[], outcome?: Outcome) => {
    for (; shown < steps.length; shown += 1) note(drawStep(steps[shown]!, cutBy(outcome)));
  };
  const silence = setTimeout(() => {
    if (taskQueue) note(`Waiting for a worker on the task queue "${taskQueue}".`);
  }, SILENCE_MS);
  over.signal.addEventListener("abort", () => clearTimeout(silence));
  const watch = async () => {
    while (await sleep(LOOK_EVERY_MS, true, { signal: over.signal }).catch(() => false)) {
      const steps = (await handle.progress())?.steps;
      if (!steps) continue;
      clearTimeout(silence);
      // A step has no duration until it is decided.
      if (!over.signal.aborted) show(steps.at(-1)?.ms === 0 ? steps.slice(0, -1) : steps);
    }
  };
  void watch();
  const outcome = await handle.result().finally(() => over.abort());
  show(outcome.steps, outcome);
  return outcome;
}
