import { accessSync, constants, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UsageError } from "../support/errors.ts";

/** An empty file, one of our pages, or an experiment's JSON. */
const OURS = /^\s*$|<title>mendloop report<\/title>|^{\s*"version": \d+,\s*"task": .*\s*"seed"/;

/** Checks now that a report could be written to `path` without replacing anything but a report. */
export function reportWriter(path: string): (report: string) => void {
  try {
    accessSync(dirname(path), constants.W_OK);
    if (existsSync(path) && !OURS.test(readFileSync(path, "utf8")))
      throw new Error("it exists and is not a mendloop report");
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}; choose another name`);
  }
  return (report) => writeFileSync(path, report);
}
