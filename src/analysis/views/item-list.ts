// Puts the items into a report's page, as data that its script draws a few at a time.
import { gzipSync } from "node:zlib";
import { CELL_CHARS } from "../../batch/files/item-copy.ts";
import { shortened } from "../../batch/files/shorten.ts";
import { groupNameOf } from "../groups.ts";
import type { ItemDetails, Listing } from "../item-details.ts";
import type { Report } from "../report.ts";
import { browseItems, type Index, type Summary } from "./item-browser.ts";
import { decimal } from "./numbers.ts";
import type { Page } from "./page.ts";

const ITEMS_PER_BUNDLE = 100;
/** Shared among the items, to give the length of the longest text. A browser must hold the whole page. */
const CHARS_FOR_ALL = 50_000_000;
const LEAST_CHARS = 500;

type Facet = (item: ItemDetails, file: string) => (string | undefined)[];

export async function addItemList(
  page: Page,
  reports: Report[],
  listings: Listing[],
): Promise<void> {
  const total = reports.reduce((sum, report) => sum + report.total, 0);
  const length = Math.min(Math.max(Math.floor(CHARS_FOR_ALL / total), LEAST_CHARS), CELL_CHARS);
  const facets = facetsOf(reports);
  const summaries: Summary[] = [];
  const [withValue, withoutValue] = [[] as number[], [] as number[]];
  const list = page.element("div", "The list of items needs JavaScript.");
  list.setAttribute("id", "items");
  page.add(page.element("h2", "Items"), list);

  const bundle: unknown[] = [];
  const pack = () => {
    const id = `bundle-${Math.ceil(summaries.length / ITEMS_PER_BUNDLE) - 1}`;
    page.addData(id, gzipSync(JSON.stringify(bundle.splice(0)), { level: 1 }));
  };
  for (const listing of listings) {
    for await (const details of listing.items()) {
      const { item, score, input, result } = details;
      const values = Object.values(facets).map((facet) =>
        [...new Set(facet(details, listing.name))].filter((value) => value !== undefined),
      );
      (details.valid ? withValue : withoutValue).push(summaries.length);
      summaries.push([String(item), score === undefined ? "" : decimal(score), ...values]);
      if (bundle.push(shortened({ input, result }, length)) === ITEMS_PER_BUNDLE) pack();
    }
  }
  if (bundle.length > 0) pack();
  const index: Index = {
    facets: Object.keys(facets),
    summaries,
    order: [...withoutValue, ...withValue],
    itemsPerBundle: ITEMS_PER_BUNDLE,
  };
  page.addData("index", index);
  page.addScript(browseItems);
}

function facetsOf(reports: Report[]): Record<string, Facet> {
  const { groups, agreement } = reports[0]!;
  const models = new Set(reports.flatMap(({ byModel }) => Object.keys(byModel)));
  return {
    ...(reports.length > 1 && { file: (_item, file) => [file] }),
    status: ({ status }) => [status],
    reason: ({ result }) => [result?.reason],
    error: ({ result }) =>
      result?.steps.flatMap(({ errors }) => errors.map(({ code }) => code)) ?? [],
    ...(groups && { group: (item) => [groupNameOf(item) || "(empty)"] }),
    ...(agreement && {
      label: ({ agrees }) => (agrees === undefined ? [] : [agrees ? "agrees" : "disagrees"]),
    }),
    ...(models.size > 1 && { model: ({ result }) => [result?.model] }),
  };
}
