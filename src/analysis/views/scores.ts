// The sections of a report that are about its scores. Each figure has its worst and best case beside it.
import { clip } from "../../support/text.ts";
import type { Agreement } from "../agreement.ts";
import type { Difference } from "../difference.ts";
import type { Group } from "../groups.ts";
import { NOT_RUN, textOf } from "../marks.ts";
import type { Report } from "../report.ts";
import type { Score } from "../score.ts";
import { between, decimal, dollars, whole } from "./numbers.ts";
import { type Section, sideBySide } from "./table.ts";

/** A wider confusion table, or a longer list of groups, is only in the JSON. */
const MOST_CATEGORIES = 15;
const MOST_GROUPS = 200;

const scoreTitle = ({ pointer, against }: Score) =>
  against === undefined
    ? `Score of ${pointer || "the value"}`
    : `Score: 1 where ${pointer || "the value"} agrees with ${against}, and 0 where it does not`;

export const groupLabel = ({ group }: Pick<Group, "group">) => clip(textOf(group) || "(empty)", 60);

const cases = (worst: number | null, best: number | null) =>
  `${decimal(worst)} to ${decimal(best)}`;

export function scoreSections(reports: Report[]): Section[] {
  const { score } = reports[0]!;
  if (!score) return [];
  return [
    sideBySide(scoreTitle(score), reports, (report) => {
      const { mean, interval, scored, unscored, worstCase, bestCase } = report.score!;
      return {
        "mean of the scored": `${decimal(mean)} (${whole(unscored)} not scored)`,
        "95% interval": between(interval, decimal),
        scored: whole(scored),
        "worst case over all items": decimal(worstCase),
        "best case over all items": decimal(bestCase),
      };
    }),
  ];
}

export function agreementSections(reports: Report[]): Section[] {
  const column = reports[0]!.agreement?.column;
  if (column === undefined) return [];
  const figures = sideBySide(`Agreement with ${column}`, reports, (report) => {
    const { accuracy, kappa, unscored, unlabelled, ...more } = report.agreement!;
    return {
      accuracy: `${decimal(accuracy)} (${whole(more.scored)} scored, ${whole(unscored)} not)`,
      "accuracy: 95% interval": between(more.accuracyInterval, decimal),
      "accuracy: worst to best case": cases(more.worstCase, more.bestCase),
      "Cohen's kappa": decimal(kappa),
      "kappa: 95% interval": between(more.kappaInterval, decimal),
      "kappa: worst to best case": cases(more.kappaWorstCase, more.kappaBestCase),
      "items with no label, left out": unlabelled > 0 && whole(unlabelled),
    };
  });
  const tables = reports.flatMap(({ name, agreement }) =>
    confusionSection(agreement!, reports.length > 1 ? ` of ${name}` : ""),
  );
  return [figures, ...tables];
}

function confusionSection({ column, confusion, unscoredByLabel }: Agreement, of: string): Section {
  const title = `Confusion table${of}`;
  const categories = Object.keys(confusion);
  if (categories.length > MOST_CATEGORIES)
    return { title, rows: [], notes: [`It has ${categories.length} rows; --json gives them.`] };
  const name = (group: string) => groupLabel({ group });
  const rows = Object.entries(confusion).map(([label, counts]) => [
    `${column} is ${name(label)}`,
    ...[...Object.values(counts), unscoredByLabel[label]!].map(whole),
  ]);
  const verdicts = categories.map((verdict) => `judged ${name(verdict)}`);
  return { title, rows: [["", ...verdicts, "not scored"], ...rows] };
}

export function groupSections(reports: Report[]): Section[] {
  return reports.flatMap(({ name, by, groups }) => {
    if (!groups) return [];
    const any = (status: string) => groups.some(({ byStatus }) => status in byStatus);
    const priced = groups.every(({ cost }) => cost !== null);
    const cellsOf = ({ total, byStatus, cost, score, agreement }: Group) =>
      Object.entries({
        items: whole(total),
        stopped: whole(byStatus.repair_exhausted ?? 0),
        failed: any("failed") && whole(byStatus.failed ?? 0),
        "not run": any(NOT_RUN) && whole(byStatus[NOT_RUN] ?? 0),
        ...(score && {
          scored: whole(score.scored),
          mean: decimal(score.mean),
          "95% interval": between(score.interval, decimal),
          "worst to best case": cases(score.worstCase, score.bestCase),
        }),
        ...(agreement && {
          "accuracy (worst to best)":
            !score?.against &&
            `${decimal(agreement.accuracy)} (${cases(agreement.worstCase, agreement.bestCase)})`,
          "kappa (worst to best)": `${decimal(agreement.kappa)} (${cases(agreement.kappaWorstCase, agreement.kappaBestCase)})`,
        }),
        cost: priced && dollars(cost),
      }).filter((cell): cell is [string, string] => cell[1] !== false);
    const shown = groups.slice(0, MOST_GROUPS);
    return {
      title: `By ${by}${reports.length > 1 ? `: ${name}` : ""}`,
      rows: [
        ["", ...cellsOf(groups[0]!).map(([header]) => header)],
        ...shown.map((group) => [groupLabel(group), ...cellsOf(group).map(([, cell]) => cell)]),
      ],
      notes:
        groups.length > shown.length
          ? [`These are the first ${shown.length} of ${whole(groups.length)}; --json gives all.`]
          : [],
    };
  });
}

export function differenceSection([first, second]: Report[], comparison?: Difference): Section {
  const title = `${second!.name} minus ${first!.name}`;
  if (!comparison)
    return {
      title,
      rows: [],
      notes: ["They are not of the same items, so they are not compared."],
    };
  const { paired, unscored, difference, interval, higher, lower, inputsDiffer } = comparison;
  return {
    title,
    rows: [
      ["", "item by item"],
      ["scored in both", `${whole(paired)} (${whole(unscored)} not)`],
      ["mean difference", decimal(difference)],
      ["95% interval", between(interval, decimal)],
      ["items higher, lower", `${whole(higher)}, ${whole(lower)}`],
      ["worst case over all items", decimal(comparison.worstCase)],
      ["best case over all items", decimal(comparison.bestCase)],
    ],
    notes: [
      conclusionOf(comparison),
      ...(inputsDiffer > 0
        ? [
            `Items are paired by id, and ${whole(inputsDiffer)} pairs differ in part of their input.`,
          ]
        : []),
    ],
  };
}

function conclusionOf({ interval, worstCase, bestCase }: Difference): string {
  if (!interval) return "No item is scored in both.";
  if (interval[0] <= 0 && interval[1] >= 0)
    return "The interval includes 0, so these items do not show which is higher.";
  const found = `On the paired items, the second scores ${interval[0] > 0 ? "higher" : "lower"}.`;
  const safe = interval[0] > 0 ? worstCase > 0 : bestCase < 0;
  return safe ? found : `${found} The items that are not scored could reverse that.`;
}
