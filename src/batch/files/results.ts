// A results file is JSONL, one item a line. Beside it, a small manifest says whose results they are.
import {
  closeSync,
  existsSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import type { ItemResult } from "../../contract/batch.ts";
import { isOneOf, STATUSES } from "../../contract/status.ts";
import { blaming, UsageError } from "../../support/errors.ts";
import { isObject, parsedOrText } from "../../support/json.ts";
import { parseOrExplain } from "../../support/parse.ts";
import { readLines, type Source } from "../../support/text-file.ts";
import { quote } from "../../support/text.ts";

const manifestSchema = z.object({
  version: z.literal([1, 2], "a newer mendloop wrote this; upgrade to read it"),
  id: z.string(),
  /** Goes up when the task is replaced, and in version 1 each time failed items were run again. */
  round: z.int(),
  total: z.int(),
  /** Fingerprints. */
  task: z.string(),
  items: z.string(),
  /** Of the task without its models and limits, which a retry of stopped items may change. */
  question: z.string().optional(),
  /** How many such retries have ended. */
  retries: z.int().optional(),
  /** The fingerprint of the items that the copy beside the results holds. */
  itemsCopied: z.string().optional(),
  /** Charged to results that were taken out of the file. */
  tokensReplaced: z.number(),
  costReplaced: z.number().optional(),
  /** True from when a go has fetched every result that the server holds, until the next begins. */
  settled: z.boolean().optional(),
  /** From version 2: the server of the last go, and what the file has of the batch's segments. */
  server: z.string().optional(),
  segments: z.object({ begun: z.int(), read: z.int() }).optional(),
  definitions: z.record(z.string(), z.string()).optional(),
});

export type Manifest = z.infer<typeof manifestSchema>;

const manifestPath = (results: string) => `${results}.batch.json`;

export function readManifest(results: string): Manifest | undefined {
  const path = manifestPath(results);
  if (!existsSync(path)) return undefined;
  const parsed: unknown = blaming(path, () => JSON.parse(readFileSync(path, "utf8")));
  return parseOrExplain(manifestSchema, parsed, path);
}

export function writeManifest(results: string, manifest: Manifest): void {
  writeFileAtomic.sync(manifestPath(results), `${JSON.stringify(manifest, null, 2)}\n`);
}

export function removeResults(results: string): void {
  for (const path of [results, manifestPath(results)]) rmSync(path, { force: true });
}

/** `growing` forgives a last line that a running or killed batch has only half written. */
export async function* readResults(source: Source, growing = false): AsyncGenerator<ItemResult> {
  const lines = new Map<string, number>();
  for await (const { text, line, ended } of readLines(source)) {
    const where = `${source.name}:${line}`;
    const result = parseResult(text);
    if (!result && growing && !ended) return;
    if (!result) throw new UsageError(`${where}: this is not a mendloop result`);
    if (result.version > 1)
      throw new UsageError(`${where}: a newer mendloop wrote this; upgrade to read it`);
    const item = result.item ?? result.operation ?? line;
    const earlier = lines.get(String(item));
    if (earlier)
      throw new UsageError(
        `${where}: item ${quote(item)} is also on line ${earlier}, and would count twice`,
      );
    lines.set(String(item), line);
    yield { ...result, item, steps: result.steps ?? [] };
  }
}

export function parseResult(text: string): ItemResult | undefined {
  const value = parsedOrText(text);
  return isObject(value) && isOneOf(STATUSES, value.status) && isObject(value.usage)
    ? (value as ItemResult)
    : undefined;
}

export const unrelatedFile = (path: string) =>
  new UsageError(`${path}: the file exists and is not this batch's results; choose another --out`);

/** A kill can cut a line short. Its result is still on the server, and will be fetched again. */
export function mendLastLine(path: string): void {
  const descriptor = openSync(path, "r");
  const { size } = statSync(path);
  const tail = Buffer.alloc(Math.min(size, 4 * 1024 * 1024));
  readSync(descriptor, tail, 0, tail.length, size - tail.length);
  closeSync(descriptor);
  const last = tail.subarray(tail.lastIndexOf("\n") + 1);
  if (last.toString().trim() === "") return;
  try {
    JSON.parse(last.toString());
  } catch {
    if (!'{"item":'.startsWith(last.toString().slice(0, 8))) throw unrelatedFile(path);
    return truncateSync(path, size - last.length);
  }
  writeFileSync(path, "\n", { flag: "a" });
}
