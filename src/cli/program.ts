// Every command's flags. A command's own code loads only when it runs, so `--help` is instant.
import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { DEFAULT_TASK_QUEUE } from "../contract/names.ts";
import { FAILURE_REASONS, STATUSES, STOP_REASONS } from "../contract/status.ts";
import { withBatchFlags, withReportFlags, withResultsFlags } from "./batch-flags.ts";
import { list, number, repeated, seconds, withJson, withQueue, withTaskFlags } from "./flags.ts";

const { version, description } = createRequire(import.meta.url)("../../package.json") as Record<
  string,
  string
>;

type Handler = { default(...args: never[]): Promise<number> };

export function buildProgram(): Command {
  const program = new Command("mendloop")
    .description(description!)
    .version(version!)
    .exitOverride()
    .configureOutput({
      outputError: (text, write) =>
        write(
          `mendloop: ${text
            .replace(/^error: /, "")
            .trim()
            .replaceAll("\n", " ")}\n`,
        ),
    })
    .addHelpText(
      "after",
      "\nExit codes: 0 valid, 3 stopped by a limit or rule, 1 failed, 2 bad usage.",
    );

  const command = (usage: string, summary: string, load: () => Promise<Handler>) =>
    program
      .command(usage)
      .description(summary)
      .action(async (...args: unknown[]) => {
        process.exitCode = await (await load()).default(...(args as never[]));
      });

  command("init [folder]", "write a starter task and its items", () => import("./init.ts"));

  const run = command("run <task>", "run one loop and print its outcome", () => import("./run.ts"))
    .addOption(new Option("--input <text>", "the input, as text").conflicts("inputJson"))
    .option("--input-json <json>", "the input, as JSON; @FILE reads it from a file")
    .option(
      "--attach <field>",
      "read the file that this field of the input names, for an image or file part; repeatable",
      repeated,
    )
    .option("--id <id>", "starting an id again joins its run, or gives its recorded outcome")
    .option("--draft <file>", "a reply to validate as attempt 1; - is stdin")
    .option("--dispatch", "send the accepted value to the task's scheduler");
  withTaskFlags(withQueue(withJson(run)));

  const worker = command(
    "worker <tasks...>",
    "serve tasks until interrupted",
    () => import("./worker.ts"),
  )
    .option("--task-queue <name>", "the queue to serve", DEFAULT_TASK_QUEUE)
    .option("--metrics <address>", "serve Prometheus metrics, as on 127.0.0.1:9464; off for none");
  withTaskFlags(withJson(worker));

  const serve = command(
    "serve",
    "answer OpenAI's chat completions, each as one run, until interrupted",
    () => import("./serve.ts"),
  )
    .option("--port <n>", "the port to listen on; 0 for any that is free", number, 8787)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--max-in-flight <n>", "requests at once, past which it answers 429", number, 1000);
  withGatewayTaskFlags(withJson(serve));

  const batch = command(
    "batch <task> <items>",
    "run one loop per row of a JSONL, JSON, CSV or TSV file (- is stdin)",
    () => import("./batch.ts"),
  );
  withTaskFlags(withQueue(withBatchFlags(withJson(withResultsFlags(batch)))));

  const report = command(
    "report <results...>",
    "count, score, group and compare results",
    () => import("./report.ts"),
  );
  withReportFlags(withJson(report));

  const experiment = command(
    "experiment <task> <items>",
    "measure which way of repairing works best",
    () => import("./experiment.ts"),
  )
    .requiredOption(
      "--out <dir>",
      "the results and reports; the same command goes on where it stopped",
    )
    .option(
      "--models <name,...>",
      "models to compare, on the task's provider; NAME@URL for another server",
      list,
    )
    .option(
      "--arms <arm,...>",
      "default: auto, fields, hint, feedback, resample, bare, patch, and evidence-1 to -3 where they apply",
      list,
    )
    .option("--seed <n>", "shuffles the order of the arms", number, 1);
  withTaskFlags(withBatchFlags(withJson(experiment)));

  withJson(
    command(
      "limits [results]",
      "show what each repair buys and what fits a deadline",
      () => import("./limits.ts"),
    ),
  )
    .option("--v <share>", "the chance that the first attempt is valid", number)
    .option("--q <share>", "the chance that a repair is valid", number)
    .option("--output-tokens <n>", "tokens in a reply", number)
    .option("--decode-rate <n>", "output tokens per second", number)
    .option("--prefill <seconds>", "time to the first token", seconds(100))
    .option("--deadline <seconds>", "in seconds, or with a unit", seconds())
    .option("--prompt-tokens <n>", "tokens in the prompt (default: measured, or 500)", number)
    .option("--feedback-tokens <n>", "tokens that a repair's feedback adds", number, 80)
    .option("--max-tokens <n>", "a token limit for one run", number)
    .option("--target <share>", "the share of valid outputs that is enough", number, 0.99);

  withJson(
    command(
      "check <task> <replies>",
      "validate saved replies (JSONL; - is stdin), with no model and no server",
      () => import("./check.ts"),
    ),
  ).option("--name <task>", "which task of a module that exports several");

  withJson(command("list", "list past and present runs, newest first", () => import("./list.ts")))
    .option("--task <name>", "only this task")
    .addOption(
      new Option("--status <status>", "only this status").choices([...STATUSES, "running"]),
    )
    .addOption(
      new Option("--reason <reason>", "only this reason").choices([
        ...STOP_REASONS,
        ...FAILURE_REASONS,
      ]),
    )
    .option("--error <code>", "only this last error")
    .option("--since <time>", "only those started since then, as 2h, 7d or 2027-01-31")
    .option("--items", "also list the items of batches, as --reason and --error do by default")
    .option("--no-items", "leave them out")
    .option("--limit <n>", "how many", number, 50);

  withJson(command("show <id>", "show a run as a timeline", () => import("./show.ts"))).option(
    "--attempt <n>",
    "instead, what that attempt sent and its whole reply; with --json, a row for check",
    number,
  );
  withJson(
    command(
      "replay <id-or-file>",
      "re-execute a history, calling no model and no scheduler",
      () => import("./replay.ts"),
    ),
  );
  withJson(
    command(
      "reconcile <id-or-file>",
      "ask the scheduler what became of a run's jobs",
      () => import("./reconcile.ts"),
    ),
  )
    .option("--cancel", "withdraw the jobs of a run that ended without a value")
    .option("--task <file>", "the run's task (default: the file that it was run from)");
  withJson(command("cancel <id>", "cancel a run, keeping its ledger", () => import("./cancel.ts")));
  withJson(
    command(
      "prune",
      "delete old runs and batches, and free their disk space",
      () => import("./prune.ts"),
    ),
  )
    .option("--older-than <age>", "only those that ended this long ago, such as 12h", "30d")
    .option("--dry-run", "count them, and delete nothing")
    .option(
      "--cluster",
      "allow it on a server other than the embedded one, for everyone's runs there",
    );
  command(
    "ui",
    "keep the embedded server and Temporal UI up until interrupted",
    () => import("./ui.ts"),
  );
  return program;
}

/** A gateway has no task file, so some of the flags that edit one mean something else, or nothing. */
function withGatewayTaskFlags(command: Command): void {
  const { options } = withTaskFlags(command);
  const flag = (name: string) => options.find(({ long }) => long === name)!;
  flag("--name").description = "the task under which its runs are listed (default: gateway)";
  flag("--model").description = "the model for a request that names none";
  flag("--max-dispatches").hideHelp();
  flag("--max-evidence-actions").hideHelp();
}
