import * as Plot from "@observablehq/plot";
import { STOP_REASONS } from "../../contract/status.ts";
import { clip, shellWord } from "../../support/text.ts";
import type { Report, StoppedItem } from "../report.ts";
import { COLOURS, Page, type PageNode } from "./page.ts";
import { reportSections } from "./report.ts";
import { decimal, time, whole } from "./table.ts";

const STOPS = new Set([...STOP_REASONS, "not run"]);

export function reportPage(reports: Report[]): string {
  const page = new Page(reports.map(({ name }) => name).join(" and "));
  for (const report of reports) {
    const prefix = reports.length > 1 ? `${report.name}: ` : "";
    page.add(page.element("p", prefix + headline(report)));
    page.addPlots(plotsOf(report).map(([title, options]) => [prefix + title, options]));
  }
  for (const section of reportSections(reports)) page.addSection(section);
  for (const { name, stopped, byReason } of reports.filter((report) => report.stopped.length > 0)) {
    const all = Object.values(byReason).reduce((sum, count) => sum + count);
    const which =
      stopped.length < all ? `the first ${stopped.length} of ${whole(all)}` : whole(all);
    page.add(
      page.element("h2", `Items of ${name} with no value (${which})`),
      ...stopped.map((item) => stoppedItem(page, item)),
    );
  }
  return page.toString();
}

function headline({ total, repair: { runSuccess }, score }: Report): string {
  const counts = `${whole(runSuccess.count)} of ${whole(total)} items have a valid value.`;
  if (!score) return counts;
  const range = `${decimal(score.worstCase)} and ${decimal(score.bestCase)}`;
  return `${counts} The mean score is ${decimal(score.mean)} with ${whole(score.unscored)} not scored; over all items it lies between ${range}.`;
}

function plotsOf(report: Report): [string, Plot.PlotOptions][] {
  const { accepted_draft = 0, dispatched = 0 } = report.byStatus;
  const outcomes = Object.entries({
    accepted_draft,
    dispatched,
    ...report.byReason,
    "not run": report.notRun,
  }).filter(([, count]) => count > 0);
  const colourOf = (label: string) =>
    label in report.byStatus ? COLOURS.good : STOPS.has(label) ? COLOURS.stopped : COLOURS.bad;
  const plots: [string, Plot.PlotOptions | false][] = [
    ["Outcomes", bars(outcomes, colourOf)],
    [
      "Attempts to a valid output",
      bars(
        report.attemptsToValid.map((count, index) => [`attempt ${index + 1}`, count]),
        () => COLOURS.good,
      ),
    ],
    [
      "Time per item, against the deadline",
      report.latency.bins.length > 0 && latency(report.latency),
    ],
    [
      "Top errors",
      bars(
        report.topErrors.map(({ code, path, count }) => [clip(`${code} ${path}`, 30), count]),
        () => COLOURS.stopped,
      ),
    ],
  ];
  return plots.filter((plot): plot is [string, Plot.PlotOptions] => plot[1] !== false);
}

function bars(
  counts: [string, number][],
  colourOf: (label: string) => string,
): Plot.PlotOptions | false {
  const data = counts.map(([label, count], row) => ({ row, count, colour: colourOf(label) }));
  return (
    data.length > 0 && {
      height: 20 + 26 * data.length,
      marginLeft: 190,
      marginRight: 60,
      x: { axis: null },
      y: { type: "band", label: null, tickSize: 0, tickFormat: (row: number) => counts[row]![0] },
      marks: [
        Plot.barX(data, { x: "count", y: "row", fill: "colour" }),
        Plot.text(data, { x: "count", y: "row", text: "count", textAnchor: "start", dx: 5 }),
      ],
    }
  );
}

function latency({ bins, deadlineMs }: Report["latency"]): Plot.PlotOptions {
  const deadline = deadlineMs === null ? [] : [deadlineMs];
  return {
    height: 220,
    marginLeft: 55,
    marginTop: 30,
    x: {
      type: "log",
      label: null,
      ticks: [1, 10, 100, 1000, 10_000, 100_000].flatMap((ms) => [ms, 3 * ms]),
      tickFormat: time,
    },
    y: { label: "items", grid: true },
    marks: [
      Plot.rectY(bins, { x1: "fromMs", x2: "toMs", y: "count", fill: COLOURS.plain }),
      Plot.ruleX(deadline, { stroke: COLOURS.bad, strokeDasharray: "4 3" }),
      Plot.text(deadline, {
        x: Plot.identity,
        text: (ms: number) => `deadline ${time(ms)}`,
        frameAnchor: "top",
        textAnchor: "end",
        dy: -14,
        fill: COLOURS.bad,
      }),
    ],
  };
}

function stoppedItem(
  page: Page,
  { item, reason, lastError, message, nextAction, lastReply, operation }: StoppedItem,
): PageNode {
  const lines = [
    message,
    lastError && `${lastError.path || "The reply"}: ${lastError.message}`,
    nextAction,
    `mendloop show ${shellWord(operation)}`,
  ];
  return page.element(
    "details",
    page.element("summary", `${item}: ${reason}${lastError ? `, ${lastError.code}` : ""}`),
    ...lines.flatMap((line) => (line ? [page.element("p", line)] : [])),
    ...(lastReply ? [page.element("pre", lastReply)] : []),
  );
}
