// The script of a report's page. It goes into the page as text, so it may use nothing outside itself.
import type { ItemDetails } from "../item-details.ts";

/** What the list shows of an item, and filters by. */
export type Summary = [item: string, score: string, ...facets: string[][]];

export interface Index {
  /** The name of each filter, in the order of a summary's facets. */
  facets: string[];
  summaries: Summary[];
  /** The positions of the summaries, in the order that they are listed. */
  order: number[];
  /** Details are packed in bundles, and a bundle is unpacked when one of its items is opened. */
  itemsPerBundle: number;
}

/** As much of the browser's DOM as is used here. */
interface Element {
  textContent: string;
  value: string;
  hidden: boolean;
  className: string;
  append(...children: (Element | string)[]): void;
  replaceChildren(...children: (Element | string)[]): void;
  addEventListener(type: string, listener: () => void, options?: { once: boolean }): void;
}
declare const document: {
  createElement(tag: string): Element;
  getElementById(id: string): Element;
};

export function browseItems(): void {
  const ITEMS_PER_STEP = 50;
  const { facets, summaries, order, itemsPerBundle } = JSON.parse(
    document.getElementById("index").textContent,
  ) as Index;
  const facetOf = (summary: Summary, facet: number) => summary[facet + 2] as string[];
  const count = (number: number) => number.toLocaleString("en-US");

  function make(tag: string, ...children: (Element | string)[]): Element {
    const element = document.createElement(tag);
    element.append(...children);
    return element;
  }

  function filterFor(facet: number): { select: Element; values: string[] } {
    const counts = new Map<string, number>();
    for (const summary of summaries)
      for (const value of facetOf(summary, facet)) counts.set(value, (counts.get(value) ?? 0) + 1);
    const select = make("select", Object.assign(make("option", "any"), { value: "" }));
    for (const [value, items] of [...counts].toSorted(([, a], [, b]) => b - a).slice(0, 1000))
      select.append(Object.assign(make("option", `${value} (${count(items)})`), { value }));
    return { select, values: [...counts.keys()] };
  }

  async function detailsAt(position: number): Promise<ItemDetails> {
    const packed = document.getElementById(`bundle-${Math.floor(position / itemsPerBundle)}`);
    const bytes = Uint8Array.from(atob(packed.textContent), (char) => char.charCodeAt(0));
    const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return ((await new Response(json).json()) as ItemDetails[])[position % itemsPerBundle]!;
  }

  /** An object's fields one under another, so that long text reads as text and not as JSON. */
  function fields(title: string, value: unknown): Element[] {
    if (value === undefined) return [];
    const block = (each: unknown) =>
      make("pre", typeof each === "string" ? each : JSON.stringify(each, null, 2));
    if (typeof value !== "object" || value === null || Array.isArray(value))
      return [make("h3", title), block(value)];
    const rows = Object.entries(value).flatMap(([key, each]) => [
      make("dt", key),
      make("dd", block(each)),
    ]);
    return [make("h3", title), make("dl", ...rows)];
  }

  function drawDetails({ input, result }: ItemDetails): Element[] {
    if (!result) return [...fields("Input", input), make("p", "This item has not run.")];
    const steps = result.steps.map(({ attempt, kind, model, result: ending, errors }) =>
      make(
        "li",
        `Attempt ${attempt}, ${model ?? kind}: ${ending}`,
        make(
          "ul",
          ...errors.map(({ code, path, message }) =>
            make("li", make("code", `${code} ${path}`), ` ${message}`),
          ),
        ),
      ),
    );
    const { value, lastReply, message, nextAction, operation } = result;
    return [
      ...fields("Input", input),
      make("h3", "Attempts"),
      make("ul", ...steps),
      ...fields("Value", value),
      ...fields("Last rejected reply", lastReply),
      ...[message, nextAction].flatMap((line) => (line ? [make("p", line)] : [])),
      make("p", "Its id for mendloop show is ", make("code", operation)),
    ];
  }

  function drawItem(position: number): Element {
    const [item, score, ...values] = summaries[position]!;
    const words = [...values.flat(), ...(score ? [`score ${score}`] : [])].join(" · ");
    const element = make("details", make("summary", make("strong", item), ` ${words}`));
    const fill = async () => element.append(...drawDetails(await detailsAt(position)));
    element.addEventListener("toggle", () => void fill(), { once: true });
    return element;
  }

  const filters = facets.map((_, facet) => filterFor(facet));
  const search = make("input");
  const [tally, list, more] = [make("p"), make("div"), make("button", "Show more")];
  let [matching, shown] = [[] as number[], 0];

  function showMore(): void {
    list.append(...matching.slice(shown, (shown += ITEMS_PER_STEP)).map(drawItem));
    more.hidden = shown >= matching.length;
  }

  function applyFilters(): void {
    const wanted = filters.map(({ select }) => select.value);
    const text = search.value.trim().toLowerCase();
    const matches = (summary: Summary) =>
      summary[0].toLowerCase().includes(text) &&
      wanted.every((value, facet) => value === "" || facetOf(summary, facet).includes(value));
    [matching, shown] = [order.filter((at) => matches(summaries[at]!)), 0];
    tally.textContent = `${count(matching.length)} of ${count(summaries.length)} items`;
    list.replaceChildren();
    showMore();
  }

  const controls = Object.assign(make("div"), { className: "filters" });
  for (const [facet, { select, values }] of filters.entries())
    if (values.length > 0) controls.append(make("label", facets[facet]!, select));
  controls.append(make("label", "id", search));
  controls.addEventListener("input", applyFilters);
  more.addEventListener("click", showMore);
  document.getElementById("items").replaceChildren(controls, tally, list, more);
  applyFilters();
}
