import { accessSync, constants, createWriteStream, existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, UsageError } from "../support/errors.ts";
import { inLargePieces } from "../support/pieces.ts";
import { readStart } from "../support/text-file.ts";

/** An empty file, one of our pages, or an experiment's JSON. */
const OUR_REPORT =
  /^\s*$|<title>mendloop report<\/title>|^{\s*"version": \d+,\s*"task": .*\s*"seed"/;
/** An empty file, or one with the header that `--csv` writes. */
const OUR_CSV = /^\s*$|^"item",.*"attempts","model","cost"\r\n/;

/** Checks now that a report could be written to `path` without replacing anything but a report. */
export async function reportWriter(path: string): Promise<(report: string) => void> {
  await requireReplaceable(path, OUR_REPORT);
  return (report) => writeFileSync(path, report);
}

/** The same for a CSV file, which is written a row at a time. */
export async function csvWriter(path: string) {
  await requireReplaceable(path, OUR_CSV);
  return (rows: AsyncIterable<string>) => pipeline(inLargePieces(rows), createWriteStream(path));
}

async function requireReplaceable(path: string, ours: RegExp): Promise<void> {
  try {
    accessSync(dirname(path), constants.W_OK);
    // No report of ours is unreadable as text.
    const start = existsSync(path) ? await readStart({ path, name: path }).catch(() => "?") : "";
    if (!ours.test(start)) throw new Error("it exists and is not a mendloop report");
  } catch (error) {
    throw new UsageError(`${path}: ${messageOf(error)}; choose another name`);
  }
}
