import type { RepairMeasures } from "../measures.ts";
import type { Report } from "../report.ts";
import { between, decimal, estimate, fraction, NONE, type Section, time, whole } from "./table.ts";

/** One column for each cohort. */
export function reportSections(reports: Report[]): Section[] {
  const section = (
    title: string,
    rows: [string, (report: Report) => string][],
    notes?: string[],
  ): Section => ({
    title,
    rows: [
      ["", ...reports.map(({ name }) => name)],
      ...rows.map(([label, cell]) => [label, ...reports.map(cell)]),
    ],
    notes,
  });
  const named = (counts: (report: Report) => Record<string, number>, prefix = "") =>
    [...new Set(reports.flatMap((report) => Object.keys(counts(report))))].map(
      (name): [string, (report: Report) => string] => [
        prefix + name,
        (report) => whole(counts(report)[name] ?? 0),
      ],
    );
  const ifAny = (
    label: string,
    count: (report: Report) => number,
  ): [string, (report: Report) => string][] =>
    reports.some((report) => count(report) > 0) ? [[label, (report) => whole(count(report))]] : [];
  const rounds = Math.max(...reports.map(({ repair }) => repair.rounds.length));

  return [
    section("Outcomes", [
      ["items", ({ total }) => whole(total)],
      ...named(({ byStatus }) => byStatus),
      ...named(({ byReason }) => byReason, "reason: "),
      ...ifAny("not run yet", ({ notRun }) => notRun),
      ...ifAny("run again (worker gone or throttled)", ({ rerun }) => rerun),
    ]),
    ...(reports[0]?.score
      ? [
          section(`Score of ${reports[0].score.pointer || "the value"}`, [
            [
              "mean of the scored",
              ({ score }) => `${decimal(score!.mean)} (${whole(score!.unscored)} not scored)`,
            ],
            ["95% interval", ({ score }) => between(score!.interval, decimal)],
            ["scored", ({ score }) => whole(score!.scored)],
            ["worst case over all items", ({ score }) => decimal(score!.worstCase)],
            ["best case over all items", ({ score }) => decimal(score!.bestCase)],
          ]),
        ]
      : []),
    section(
      "Repair",
      [
        ["first attempt valid (v)", ({ repair }) => estimate(repair.firstValid)],
        ...Array.from({ length: rounds }, (_, index): [string, (report: Report) => string] => [
          `repair ${index + 1} valid (q)`,
          ({ repair }) => estimate(repair.rounds[index]),
        ]),
        ...MEASURES.map(([label, cell]): [string, (report: Report) => string] => [
          label,
          ({ repair }) => cell(repair),
        ]),
        ...ifAny("attempts with no verdict", ({ repair }) => repair.unjudged),
      ],
      [REPAIR_NOTE],
    ),
    ...categorySection(
      "By first error",
      reports.map(({ name, byCategory }) => [reports.length > 1 ? name : "", byCategory]),
    ),
    section("Cost", [
      ["model calls", ({ usage }) => whole(usage.modelCalls)],
      ["input tokens", ({ usage }) => whole(usage.inputTokens)],
      ["output tokens", ({ usage }) => whole(usage.outputTokens)],
      ...ifAny("calls that may have cost more", ({ usage }) => usage.unmeteredCalls),
      [
        "time per item: p50, p90, p99",
        ({ latency: { runMs } }) =>
          runMs ? [runMs.p50, runMs.p90, runMs.p99].map(time).join(", ") : NONE,
      ],
      ["deadline", ({ latency }) => time(latency.deadlineMs)],
    ]),
  ];
}

const REPAIR_NOTE =
  "Brackets hold 95% intervals. Actions are evidence actions; later calls are model calls after a run's first answer.";

const MEASURES: [string, (measures: RepairMeasures) => string][] = [
  ["runs accepted", ({ runSuccess }) => fraction(runSuccess)],
  ["revisions valid", ({ revisionSuccess }) => fraction(revisionSuccess)],
  ["actions completed", ({ actionSuccess }) => fraction(actionSuccess)],
  ["validation failures", ({ validationFailures }) => whole(validationFailures)],
  ["mean later calls", ({ meanCallsAfterFirst }) => decimal(meanCallsAfterFirst, 2)],
];

/** The measures of several cohorts, with the cohorts of one error next to each other. */
export function categorySection(
  title: string,
  cohorts: [name: string, Record<string, RepairMeasures>][],
): Section[] {
  const categories = new Set(cohorts.flatMap(([, byCategory]) => Object.keys(byCategory)));
  const rows = [...categories].flatMap((category) =>
    cohorts.flatMap(([name, { [category]: measures }]) =>
      measures
        ? [
            [
              name ? `${category}, ${name}` : category,
              ...MEASURES.map(([, cell]) => cell(measures)),
            ],
          ]
        : [],
    ),
  );
  return rows.length === 0
    ? []
    : [{ title, rows: [["", ...MEASURES.map(([label]) => label)], ...rows] }];
}
