import type { Findings, Gate } from "../findings.ts";
import type { RepairMeasures } from "../measures.ts";
import type { Report } from "../report.ts";
import { decimal, dollars, estimate, fraction, NONE, time, whole } from "./numbers.ts";
import { agreementSections, differenceSection, groupSections, scoreSections } from "./scores.ts";
import { type Section, sideBySide } from "./table.ts";

export function reportSections({ cohorts, comparison, gate }: Findings): Section[] {
  return [
    outcomeSection(cohorts),
    ...scoreSections(cohorts),
    ...(cohorts.length === 2 && cohorts[0]!.score ? [differenceSection(cohorts, comparison)] : []),
    ...agreementSections(cohorts),
    ...groupSections(cohorts),
    repairSection(cohorts),
    ...categorySection(
      "By first error",
      cohorts.map(({ name, byCategory }) => [cohorts.length > 1 ? name : "", byCategory]),
    ),
    sideBySide("Cost", cohorts, costCells),
    ...(gate ? [{ title: "Gate", rows: [], notes: [gateSentence(gate, cohorts)] }] : []),
  ];
}

export function gateSentence(gate: Gate, [first]: Report[]): string {
  const { score, agreement } = first!;
  const [word, verb] = gate.passed ? ["Passed", "reaches"] : ["Failed", "is below"];
  const isOfAgreement = "minAccuracy" in gate || score!.against;
  const figure = isOfAgreement
    ? `the agreement with ${agreement!.column}`
    : `the mean of ${score!.pointer || "the value"}`;
  const minimum =
    "minScore" in gate ? `score of ${gate.minScore}` : `accuracy of ${gate.minAccuracy}`;
  const aside =
    agreement && !isOfAgreement
      ? ` The agreement with ${agreement.column} is not gated; --min-accuracy does that.`
      : "";
  return `${word}: the worst case of ${figure}, ${decimal(gate.worstCase, 6)}, ${verb} the minimum ${minimum}.${aside}`;
}

const ifAny = (count: number) => count > 0 && whole(count);

function outcomeSection(reports: Report[]): Section {
  const counts = (field: "byStatus" | "byReason" | "byModel", prefix: string, report: Report) =>
    Object.fromEntries(
      reports
        .flatMap((each) => Object.keys(each[field]))
        .map((name) => [prefix + name, whole(report[field][name] ?? 0)]),
    );
  return sideBySide("Outcomes", reports, (report) => ({
    items: whole(report.total),
    ...counts("byStatus", "", report),
    ...counts("byReason", "reason: ", report),
    "not run yet": ifAny(report.notRun),
    "run again (worker gone or throttled)": ifAny(report.rerun),
    ...counts("byModel", "judged by ", report),
  }));
}

function repairSection(reports: Report[]): Section {
  const rounds = Math.max(...reports.map(({ repair }) => repair.rounds.length));
  const cellsOf = ({ repair }: Report) => ({
    "first attempt valid (v)": estimate(repair.firstValid),
    ...Object.fromEntries(
      Array.from({ length: rounds }, (_, index) => [
        `repair ${index + 1} valid (q)`,
        estimate(repair.rounds[index]),
      ]),
    ),
    ...Object.fromEntries(MEASURES.map(([label, cell]) => [label, cell(repair)])),
    "attempts with no verdict": ifAny(repair.unjudged),
  });
  return sideBySide("Repair", reports, cellsOf, [REPAIR_NOTE]);
}

function costCells({ usage, cost, latency: { runMs, deadlineMs } }: Report) {
  const priced = cost.total !== null;
  return {
    cost:
      priced || cost.known === 0
        ? dollars(cost.total)
        : `at least ${dollars(cost.known)} (${whole(cost.unpriced)} items have no price)`,
    "cost per item": cost.perItem !== null && dollars(cost.perItem),
    "cost per valid value": cost.perValid !== null && dollars(cost.perValid),
    "cost of the items with no value": priced && dollars(cost.withoutValue),
    "also spent, on results since replaced": cost.replaced > 0 && dollars(cost.replaced),
    "model calls": whole(usage.modelCalls),
    "input tokens": whole(usage.inputTokens),
    "output tokens": whole(usage.outputTokens),
    "calls that may have cost more": ifAny(usage.unmeteredCalls),
    "time per item: p50, p90, p99": runMs
      ? [runMs.p50, runMs.p90, runMs.p99].map(time).join(", ")
      : NONE,
    deadline: time(deadlineMs),
  };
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
