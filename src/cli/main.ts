#!/usr/bin/env node
import module from "node:module";
import { join } from "node:path";
import { CommanderError } from "commander";
import { messageOf } from "../support/errors.ts";
import { cacheDirectory } from "../support/paths.ts";
import { EXIT } from "./exit.ts";
import { buildProgram } from "./program.ts";

// Node 22 and later can keep the compiled code of what a command loads.
(module as { enableCompileCache?(directory: string): void }).enableCompileCache?.(
  join(cacheDirectory(), "node"),
);

// A reader such as `head` may close the pipe early.
process.stdout.on("error", () => process.exit(EXIT.failed));

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  } else {
    const { note } = await import("./output.ts");
    note(`mendloop: ${messageOf(error).replaceAll(/\s*\n\s*/g, " ")}`);
    if (process.env.MENDLOOP_LOG) console.error(error);
    process.exitCode = (error as Error).name === "UsageError" ? EXIT.usage : EXIT.failed;
  }
}

// A task module may hold the event loop open, so the process ends once its output is written.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
