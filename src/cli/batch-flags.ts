// The flags of the commands that run a batch or read its results.
import type { Command } from "commander";
import { list, number, repeated } from "./flags.ts";

export function withBatchFlags(command: Command): Command {
  return command
    .option("--id <id>", "the batch's id on the server")
    .option("--concurrency <n>", "items in flight at once", number, 16)
    .option("--max-batch-tokens <n>", "input plus output tokens over all items", number)
    .option("--max-batch-cost <dollars>", "the cost of all items", number)
    .option("--retry-failed", "run the items that ended as failed again");
}

export function withResultsFlags(command: Command): Command {
  return command
    .requiredOption(
      "--out <file>",
      "the results, as JSONL; the same command goes on where it stopped",
    )
    .option(
      "--attach <column>",
      "read the file that each cell of this column names, and give it to the task as a data URL",
      repeated,
    )
    .option(
      "--retry-exhausted",
      "run the stopped items again, perhaps with another --model or higher limits",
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
    .option("--by <column>", "also report on the items of each value of this column")
    .option("--against <column>", "measure how far the scored field agrees with these labels")
    .option(
      "--min-score <x>",
      "exit with 3 unless the worst case of the score reaches this",
      number,
    )
    .option(
      "--min-accuracy <x>",
      "exit with 3 unless the worst case of the agreement with --against reaches this",
      number,
    )
    .option("--html <file>", "also write a self-contained page, with every item")
    .option("--csv <file>", "also write one row for each item, for a spreadsheet");
}
