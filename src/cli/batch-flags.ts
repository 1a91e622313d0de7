// The flags of the commands that run a batch or read its results.
import type { Command } from "commander";
import { list, number } from "./flags.ts";

export function withBatchFlags(command: Command): Command {
  return command
    .option("--id <id>", "the batch's id on the server")
    .option("--concurrency <n>", "items in flight at once", number, 16)
    .option("--max-batch-tokens <n>", "input plus output tokens over all items", number)
    .option("--retry-failed", "run the items that ended as failed again");
}

export function withResultsFlags(command: Command): Command {
  return command
    .requiredOption(
      "--out <file>",
      "the results, as JSONL; the same command goes on where it stopped",
    )
    .option("--dispatch", "send each accepted value to the task's scheduler");
}

export function withReportFlags(command: Command): Command {
  return command
    .option("--score <pointer>", "the field of each value to score, such as /verdict")
    .option("--range <low..high>", "the scale of a numeric score, such as 1..5")
    .option(
      "--labels <label=score,...>",
      "what each label scores (default: pass, yes, true and correct are 1)",
      list,
    )
    .option("--html <file>", "also write a self-contained page");
}
