import type { ExperimentReport, ModelResult } from "../experiment/analyse.ts";
import type { Comparison } from "../experiment/comparison.ts";
import { between, estimate, NONE, percent, time, whole } from "./numbers.ts";
import { categorySection } from "./report.ts";
import type { Section } from "./table.ts";

export function experimentSections({ models }: ExperimentReport): Section[] {
  return [
    {
      title: "First attempts",
      rows: [
        ["model", "valid (v)", "correct", "forked", "stopped", "failed", "p50", "tokens"],
        ...models.map(
          ({ model, firstValid, firstCorrect, forked, stopped, failed, firstAttempt }) => [
            model,
            estimate(firstValid),
            estimate(firstCorrect),
            ...[forked, stopped, failed].map(whole),
            time(firstAttempt.ms?.p50),
            whole(firstAttempt.tokens),
          ],
        ),
      ],
      notes: ["Brackets hold 95% Wilson intervals."],
    },
    ...models.flatMap(modelSections),
  ];
}

function modelSections({ model, arms, comparisons }: ModelResult): Section[] {
  const row = (label: string, cell: (arm: ModelResult["arms"][number]) => string) => [
    label,
    ...arms.map(cell),
  ];
  const rounds = Math.max(...arms.map((arm) => arm.rounds.length));
  const evidenceArms = arms.filter(({ arm }) => arm.startsWith("evidence"));
  return [
    {
      title: `${model}: arms`,
      rows: [
        row("", ({ arm }) => arm),
        ...Array.from({ length: rounds }, (_, index) =>
          row(`repair ${index + 1} valid (q)`, (arm) => estimate(arm.rounds[index])),
        ),
        row("failures repaired", ({ repaired }) => estimate(repaired)),
        row("items valid", ({ valid }) => estimate(valid)),
        row("if repairs were independent", ({ predictedValid }) => percent(predictedValid)),
        ...(arms.some(({ correct }) => correct)
          ? [row("items correct", ({ correct }) => estimate(correct))]
          : []),
        row(
          "per repair: p50, tokens",
          ({ perRepair }) => `${time(perRepair.ms?.p50)}, ${whole(perRepair.tokens)}`,
        ),
        row(
          "per valid output: time, tokens",
          ({ perValidOutput }) => `${time(perValidOutput.ms)}, ${whole(perValidOutput.tokens)}`,
        ),
        row("exhausted, failed", ({ exhausted, failed }) => `${exhausted}, ${failed}`),
      ],
    },
    {
      title: `${model}: paired differences in failures repaired`,
      rows: [
        ["", "pairs", "difference", "95% interval", "McNemar p", "adjusted", "verdict"],
        ...comparisons.map((each) => [
          `${each.first} − ${each.second}`,
          whole(each.pairs),
          percent(each.difference),
          between(each.interval, percent),
          ...[each.p, each.adjustedP].map((p) => (each.pairs === 0 ? NONE : p.toPrecision(2))),
          verdictOf(each),
        ]),
      ],
    },
    ...categorySection(
      `${model}: evidence actions by first error`,
      evidenceArms.map(({ arm, byCategory }) => [arm, byCategory]),
    ),
  ];
}

function verdictOf({ verdict, first, itemsNeeded = 0, detectable = 0 }: Comparison): string {
  if (verdict === "alike") return "within 10 points of each other";
  if (verdict !== "cannot_tell") return `${first} is ${verdict}`;
  return `too few failures to tell; about ${whole(itemsNeeded)} items would show ${Math.round(detectable * 100)} points`;
}
