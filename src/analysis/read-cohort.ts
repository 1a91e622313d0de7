// Reads a results file, and the files that its batch keeps beside it.
import { hasItemCopy, readItemCopy } from "../batch/files/item-copy.ts";
import { type Manifest, readManifest, readResults } from "../batch/files/results.ts";
import { UsageError } from "../support/errors.ts";
import { openSource } from "../support/text-file.ts";
import { detailsOf, itemDetails, type Listing, type ResultDetails } from "./item-details.ts";
import type { Side } from "./pairing.ts";
import { markAndReport, type Report, type ReportOptions } from "./report.ts";

export interface Cohort extends Side, Listing {
  report: Report;
  /** Set if the batch's items are not to be had. */
  whyNoRows?: string;
}

interface CohortOptions extends Pick<ReportOptions, "score" | "by" | "against"> {
  name: string;
  /** Keep each item's value and errors, which `items` then gives. */
  listsItems?: boolean;
}

export async function readCohort(path: string, options: CohortOptions): Promise<Cohort> {
  const { name, by, against, listsItems } = options;
  const manifest = readManifest(path);
  const source = await openSource(path);
  const rows = hasItemCopy(path, manifest) ? () => readItemCopy(path) : undefined;
  const whyNoRows = rows ? undefined : whyNoCopy(source.name, manifest);

  const details = new Map<string, ResultDetails>();
  async function* results() {
    for await (const result of readResults(source, manifest !== undefined)) {
      if (listsItems) details.set(String(result.item), detailsOf(result));
      yield result;
    }
  }
  const needsColumns = (by ?? against) !== undefined;
  if (needsColumns && whyNoRows)
    throw new UsageError(`${by === undefined ? "--against" : "--by"}: ${whyNoRows}`);
  const { report, marks } = await markAndReport(results(), {
    ...options,
    total: manifest?.total,
    costReplaced: manifest?.costReplaced,
    items: needsColumns || listsItems ? rows?.() : undefined,
  });
  if (report.total === 0) throw new UsageError(`${path}: there are no results in it`);
  const items = () => itemDetails(marks, details, rows?.());
  return { name, report, marks, rows, whyNoRows, items };
}

function whyNoCopy(name: string, manifest?: Manifest): string {
  const problem = `${name} has no columns, as`;
  if (!manifest)
    return `${problem} its batch keeps them in ${name}.batch.items and ${name}.batch.json, which must lie beside it.`;
  const cause =
    manifest.itemsCopied === undefined
      ? "the version of mendloop that wrote it kept no copy of the items"
      : `${name}.batch.items is missing or out of date`;
  return `${problem} ${cause}. Run its batch command again: that makes the copy, and runs no finished item twice.`;
}
