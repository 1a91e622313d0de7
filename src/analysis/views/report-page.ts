import * as Plot from "@observablehq/plot";
import { isOneOf, STOP_REASONS } from "../../contract/status.ts";
import { clip } from "../../support/text.ts";
import type { Findings } from "../findings.ts";
import type { Group } from "../groups.ts";
import type { Listing } from "../item-details.ts";
import type { Report } from "../report.ts";
import { addItemList } from "./item-list.ts";
import { decimal, time, whole } from "./numbers.ts";
import { COLOURS, Page } from "./page.ts";
import { gateSentence, reportSections } from "./report.ts";
import { groupLabel } from "./scores.ts";

const MOST_GROUPS_PLOTTED = 30;

export async function reportPage(findings: Findings, listings: Listing[]): Promise<string> {
  const { cohorts, gate } = findings;
  const page = new Page(cohorts.map(({ name }) => name).join(" and "));
  const link = page.element("a", "Go to the items");
  link.setAttribute("href", "#items");
  page.add(page.element("p", link));
  if (gate) page.add(page.element("p", gateSentence(gate, cohorts)));
  for (const report of cohorts) {
    const prefix = cohorts.length > 1 ? `${report.name}: ` : "";
    page.add(page.element("p", prefix + headline(report)));
    page.addPlots(plotsOf(report).map(([title, options]) => [prefix + title, options]));
  }
  for (const section of reportSections({ ...findings, gate: undefined })) page.addSection(section);
  await addItemList(page, cohorts, listings);
  return page.toString();
}

function headline({ total, repair: { runSuccess }, score }: Report): string {
  const counts = `${whole(runSuccess.count)} of ${whole(total)} items have a valid value.`;
  if (!score) return counts;
  const range = `${decimal(score.worstCase)} and ${decimal(score.bestCase)}`;
  return `${counts} The mean score is ${decimal(score.mean)} with ${whole(score.unscored)} not scored; over all items it lies between ${range}.`;
}

function labelled([reason, count]: [string, number]): [string, number] {
  return [`${isOneOf(STOP_REASONS, reason) ? "stopped" : "failed"}: ${reason}`, count];
}

function plotsOf(report: Report): [string, Plot.PlotOptions][] {
  const { accepted_draft = 0, dispatched = 0 } = report.byStatus;
  const outcomes = Object.entries({
    accepted_draft,
    dispatched,
    ...Object.fromEntries(Object.entries(report.byReason).map(labelled)),
    "not run": report.notRun,
  }).filter(([, count]) => count > 0);
  const colourOf = (label: string) =>
    label in report.byStatus
      ? COLOURS.good
      : label.startsWith("failed")
        ? COLOURS.bad
        : COLOURS.stopped;
  const { score, by, groups } = report;
  const plots: [string, Plot.PlotOptions | false][] = [
    ["Outcomes", bars(outcomes, colourOf)],
    [
      `Score by ${by}`,
      score && groups && groups.length <= MOST_GROUPS_PLOTTED ? groupScores(groups) : false,
    ],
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
      y: rowAxis(counts.map(([label]) => label)),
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

/** The mean and its interval, over a band from the worst case to the best. */
function groupScores(groups: Group[]): Plot.PlotOptions {
  const data = groups.map(({ score }, row) => ({
    row,
    ...score!,
    low: score!.interval?.[0],
    high: score!.interval?.[1],
  }));
  const band = { x1: "worstCase", x2: "bestCase", y: "row", inset: -0.5 };
  return {
    height: 60 + 26 * data.length,
    marginLeft: 190,
    marginBottom: 40,
    x: {
      label: "line: 95% interval; band: worst to best case",
      labelArrow: false,
      grid: true,
      nice: true,
    },
    y: rowAxis(groups.map((group) => clip(groupLabel(group), 28))),
    marks: [
      Plot.barX(data, {
        ...band,
        fill: COLOURS.stopped,
        fillOpacity: 0.45,
        insetTop: 2,
        insetBottom: 2,
      }),
      Plot.ruleY(data, { y: "row", x1: "low", x2: "high", stroke: COLOURS.plain, strokeWidth: 2 }),
      Plot.dot(data, { y: "row", x: "mean", fill: COLOURS.plain, r: 4 }),
    ],
  };
}

/** Rows go by their number, as two labels may be the same once they are clipped. */
function rowAxis(labels: string[]): Plot.PlotOptions["y"] {
  return { type: "band", label: null, tickSize: 0, tickFormat: (row: number) => labels[row] };
}
