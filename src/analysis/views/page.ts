// One self-contained HTML page. It is built as a DOM, so text from a model can only ever be text.
import { hash } from "node:crypto";
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import type { Section } from "./table.ts";

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 76rem; margin: 2rem auto; padding: 0 1.25rem }
h1 { font-size: 1.6rem; margin-bottom: .25rem } h2 { font-size: 1.1rem; margin: 1.75rem 0 .5rem }
section { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem 1.25rem .25rem 0; border-bottom: 1px solid #8884 }
.tables { display: flex; flex-wrap: wrap; gap: 0 3.5rem } section p { max-width: 36rem }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(30rem, 100%), 1fr)); gap: 0 2rem }
svg { max-width: 100%; height: auto } p { margin: .4rem 0 } summary { cursor: pointer }
pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #8882; padding: .6rem; margin: .4rem 0 }
.filters { display: flex; flex-wrap: wrap; gap: .5rem 1rem } label { display: grid; font-size: .85rem }
select, input, button { font: inherit; padding: .25rem; max-width: 18rem } button { margin: .75rem 0 }
details { border-bottom: 1px solid #8884; padding: .3rem 0; overflow-wrap: anywhere }
details > :not(summary) { margin-left: 1.1rem } h3 { font-size: .95rem; margin: .75rem 0 .25rem }
dl { display: grid; grid-template-columns: fit-content(14rem) 1fr; gap: .2rem .75rem; margin: 0; align-items: baseline }
dd, dd pre, ul { margin: 0 } details pre { padding: .3rem .6rem; max-height: 20rem; overflow-y: auto }
`;

const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

const SKELETON =
  '<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">' +
  `<meta http-equiv="Content-Security-Policy" content="${POLICY}">` +
  `<style>${STYLE}</style></head><body></body></html>`;

/** As much of a DOM node as is used here. */
export interface PageNode {
  append(...children: (PageNode | string)[]): void;
  setAttribute(name: string, value: string): void;
}

export const COLOURS = { good: "#2a9d6f", stopped: "#e0922f", bad: "#d1495b", plain: "#4c78a8" };

export class Page {
  private readonly document = parseHTML(SKELETON).document as {
    createElement(tag: string): PageNode;
    querySelector(selector: string): PageNode;
    head: PageNode;
    body: PageNode;
  };
  private tables?: PageNode;

  constructor(title: string) {
    this.document.head.append(this.element("title", "mendloop report"));
    this.add(this.element("h1", title));
  }

  element(tag: string, ...children: (PageNode | string)[]): PageNode {
    const element = this.document.createElement(tag);
    element.append(...children);
    return element;
  }

  add(...nodes: PageNode[]): void {
    this.document.body.append(...nodes);
  }

  /** Bytes go in as base64. JSON has no `<`, so nothing in it can end the element. */
  addData(id: string, data: object): void {
    const isBytes = Buffer.isBuffer(data);
    const text = isBytes
      ? data.toString("base64")
      : JSON.stringify(data).replaceAll("<", "\\u003c");
    const element = this.element("script", text);
    element.setAttribute("id", id);
    element.setAttribute("type", isBytes ? "text/plain" : "application/json");
    this.add(element);
  }

  /** The page's policy lets this one script run, and no other. */
  addScript(script: () => void): void {
    const code = `(${script.toString()})();`;
    const policy = `${POLICY}; script-src 'sha256-${hash("sha256", code, "base64")}'`;
    this.document.querySelector("meta[http-equiv]").setAttribute("content", policy);
    this.add(this.element("script", code));
  }

  addSection(section: Section): void {
    this.tables ??= this.addBox("tables");
    this.tables.append(this.section(section));
  }

  private addBox(className: string): PageNode {
    const box = this.element("div");
    box.setAttribute("class", className);
    this.add(box);
    return box;
  }

  private section({ title, rows: [header = [], ...rows], notes = [] }: Section): PageNode {
    const row = (tag: string, cells: string[]) =>
      this.element("tr", ...cells.map((cell) => this.element(tag, cell)));
    const table = this.element(
      "table",
      row("th", header),
      ...rows.map((cells) => row("td", cells)),
    );
    return this.element(
      "section",
      this.element("h2", title),
      ...(header.length > 0 ? [table] : []),
      ...notes.map((note) => this.element("p", note)),
    );
  }

  addPlots(plots: [title: string, options: Plot.PlotOptions][]): void {
    const draw = (options: Plot.PlotOptions) =>
      Plot.plot({
        document: this.document,
        width: 580,
        style: { fontSize: "12px" },
        ...options,
      }) as PageNode;
    this.addBox("plots").append(
      ...plots.map(([title, options]) =>
        this.element("div", this.element("h2", title), draw(options)),
      ),
    );
  }

  toString(): string {
    return (this.document as unknown as { toString(): string }).toString();
  }
}
