// Kinds of flag, and the flags that several commands share.
import { type Command, InvalidArgumentError } from "commander";

export function number(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError("Give a number.");
  return Number(text);
}

/**
 * A bare number is milliseconds to a run and seconds to `limits`. Each takes it only on its own side
 * of this, so no number has both meanings.
 */
const LEAST_BARE_MILLISECONDS = 1000;

/** A duration in which a bare number is milliseconds. */
function milliseconds(text: string): string {
  if (Number(text) > 0 && Number(text) < LEAST_BARE_MILLISECONDS) throw unitNeeded(text);
  return text;
}

/** A duration in which a bare number is seconds, up to the first that is too many to be meant. */
export function seconds(tooMany = LEAST_BARE_MILLISECONDS): (text: string) => string {
  return (text) => {
    if (Number(text) >= tooMany) throw unitNeeded(text);
    return /^\s*[\d.]+\s*$/.test(text) ? `${Number(text)}s` : text;
  };
}

const unitNeeded = (text: string) =>
  new InvalidArgumentError(`Give the unit, as in ${Number(text)}s or ${Number(text)}ms.`);

export const list = (text: string, earlier: string[] = []) => [
  ...earlier,
  ...text.split(",").map((part) => part.trim()),
];

/** Unlike `list`, it leaves commas alone, as a column's name may have one. */
export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

export function withJson(command: Command): Command {
  return command.option("--json", "print JSON and nothing else");
}

export function withQueue(command: Command): Command {
  return command.option(
    "--task-queue <name>",
    "hand the work to running workers; <task> may then be a name, and flags can only lower its limits",
  );
}

export function withTaskFlags(command: Command): Command {
  return command
    .optionsGroup("Edit the task:")
    .option("--name <task>", "which task of a module that exports several")
    .option("--model <name>", "the model's name")
    .option(
      "--provider <provider>",
      "openai-compatible, openai, anthropic, google, azure or another AI SDK provider",
    )
    .option("--base-url <url>", "the model server")
    .option("--api-key-env <variable>", "the variable that holds the key")
    .option("--max-output-tokens <n>", "the cap on one reply", number)
    .option("--repair <strategy>", "auto, fields, hint, resample, regenerate, patch or bare")
    .option("--max-attempts <n>", "answers put up for validation, the first included", number)
    .option("--deadline <duration>", "such as 10s or 500ms", milliseconds)
    .option("--max-dispatches <n>", "jobs that may be sent", number)
    .option("--max-transport-retries <n>", "repeats after a 429, a 5xx or a lost call", number)
    .option("--max-evidence-actions <n>", "evidence actions in a run", number)
    .option("--max-tokens <n>", "input plus output tokens in a run", number)
    .option("--max-cost <dollars>", "what a run may cost", number);
}
