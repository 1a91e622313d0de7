import * as Plot from "@observablehq/plot";
import type { ExperimentReport, ModelResult } from "../experiment/analyse.ts";
import type { Interval } from "../statistics.ts";
import { experimentSections } from "./experiment.ts";
import { COLOURS, Page } from "./page.ts";

interface Estimate {
  label: string;
  value: number | null;
  interval: Interval | null;
  colour: string;
}

export function experimentPage(report: ExperimentReport): string {
  const page = new Page(`${report.task}: does repair help?`);
  const design = `Each failed first attempt was given to every arm, with ${report.maxAttempts} attempts in all. Lines are 95% intervals.`;
  page.add(page.element("p", design));
  page.addPlots(report.models.filter(({ forked }) => forked > 0).flatMap(plotsOf));
  for (const section of experimentSections(report)) page.addSection(section);
  return page.toString();
}

function plotsOf({ model, arms, comparisons }: ModelResult): [string, Plot.PlotOptions][] {
  const colours = {
    better: COLOURS.good,
    worse: COLOURS.bad,
    alike: COLOURS.plain,
    cannot_tell: COLOURS.plain,
  };
  const repaired = arms.map(({ arm, repaired: { rate, interval } }) => ({
    label: arm,
    value: rate,
    interval,
    colour: COLOURS.plain,
  }));
  const differences = comparisons.map(({ first, second, difference, interval, verdict }) => ({
    label: `${first} − ${second}`,
    value: difference,
    interval,
    colour: colours[verdict],
  }));
  return [
    [`${model}: failures repaired`, intervals(repaired, [0, 1])],
    [`${model}: paired differences`, intervals(differences)],
  ];
}

function intervals(estimates: Estimate[], domain?: Interval): Plot.PlotOptions {
  const data = estimates.flatMap(({ interval, ...rest }) =>
    interval ? [{ ...rest, low: interval[0], high: interval[1] }] : [],
  );
  return {
    height: 50 + 26 * data.length,
    marginLeft: 170,
    x: { domain, tickFormat: ".0%", label: null, grid: true, nice: true },
    y: { domain: data.map(({ label }) => label), label: null, tickSize: 0 },
    marks: [
      Plot.ruleX([0]),
      Plot.ruleY(data, { y: "label", x1: "low", x2: "high", stroke: "colour", strokeWidth: 2 }),
      Plot.dot(data, { y: "label", x: "value", fill: "colour", r: 5 }),
    ],
  };
}
