import {
  accessSync,
  constants,
  createWriteStream,
  existsSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, UsageError } from "../support/errors.ts";

/** An empty file, one of our pages, or an experiment's JSON. */
const OUR_REPORT =
  /^\s*$|<title>mendloop report<\/title>|^{\s*"version": \d+,\s*"task": .*\s*"seed"/;
/** An empty file, or one with the header that `--csv` writes. */
const OUR_CSV = /^\s*$|^\uFEFF"item",.*"attempts","model","cost"\r\n/;

/** Checks now that a report could be written to `path` without replacing anything but a report. */
export function reportWriter(path: string): (report: string) => void {
  requireReplaceable(path, OUR_REPORT);
  return (report) => writeFileSync(path, report);
}

/** The same for a CSV file, which is written a row at a time. */
export function csvWriter(path: string): (rows: AsyncIterable<string>) => Promise<void> {
  requireReplaceable(path, OUR_CSV);
  return (rows) => pipeline(rows, createWriteStream(path));
}

function requireReplaceable(path: string, ours: RegExp): void {
  try {
    accessSync(dirname(path), constants.W_OK);
    if (existsSync(path) && !ours.test(readFileSync(path, "utf8")))
      throw new Error("it exists and is not a mendloop report");
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}; choose another name`);
  }
}
