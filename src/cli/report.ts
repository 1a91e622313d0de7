import { basename } from "node:path";
import { differenceOf } from "../analysis/difference.ts";
import { type Findings, gateOf, type Minimum } from "../analysis/findings.ts";
import { pairItems } from "../analysis/pairing.ts";
import { type Cohort, readCohort } from "../analysis/read-cohort.ts";
import type { Report } from "../analysis/report.ts";
import { Scale, type ScoreOptions } from "../analysis/scale.ts";
import { reportSections } from "../analysis/views/report.ts";
import { drawSections } from "../analysis/views/table.ts";
import { UsageError } from "../support/errors.ts";
import { EXIT } from "./exit.ts";
import { note, type OutputFlags, printResult } from "./output.ts";
import { csvWriter, reportWriter } from "./report-file.ts";

interface Flags extends OutputFlags {
  score?: string;
  range?: string;
  labels?: string[];
  by?: string;
  against?: string;
  minScore?: number;
  minAccuracy?: number;
  html?: string;
  csv?: string;
}

export default async function report(paths: string[], flags: Flags): Promise<number> {
  const { by, against } = flags;
  const score = scoreOptions(flags);
  const range = score && new Scale(score).range;
  const minimum = minimumOf(flags, range?.[1]);
  const savePage = flags.html === undefined ? undefined : await reportWriter(flags.html);
  const saveCsv = flags.csv === undefined ? undefined : await csvWriter(flags.csv);
  const listsItems = Boolean(savePage ?? saveCsv);
  const distinct = new Set(paths.map((path) => basename(path))).size === paths.length;
  const cohorts: Cohort[] = [];
  for (const path of paths) {
    const name = distinct ? basename(path) : path;
    const cohort = await readCohort(path, { name, score, by, against, listsItems });
    if (listsItems && cohort.whyNoRows) note(`The items' inputs are left out. ${cohort.whyNoRows}`);
    cohorts.push(cohort);
  }

  const reports = cohorts.map((cohort) => cohort.report);
  const pairing = score && cohorts.length === 2 && (await pairItems(cohorts[0]!, cohorts[1]!));
  const findings: Findings = {
    cohorts: reports,
    comparison: pairing ? differenceOf(pairing, range!) : undefined,
    gate: minimum && gateOf(reports, minimum),
  };
  if (savePage) {
    const { reportPage } = await import("../analysis/views/report-page.ts");
    savePage(await reportPage(findings, cohorts));
  }
  if (saveCsv) {
    const { reportCsv } = await import("../analysis/views/report-csv.ts");
    await saveCsv(reportCsv(cohorts, score !== undefined));
  }
  const { gate } = findings;
  await printResult(flags, reports.length === 1 ? { ...reports[0], gate } : findings, () =>
    drawSections(reportSections(findings)),
  );
  return gate?.passed === false ? EXIT.stopped : EXIT.ok;
}

export async function reportOn(path: string, name: string): Promise<Report> {
  return (await readCohort(path, { name })).report;
}

function minimumOf({ minScore, minAccuracy, against }: Flags, bestScore = 1): Minimum | undefined {
  if (minScore !== undefined) {
    if (minAccuracy !== undefined)
      throw new UsageError("--min-accuracy: a report has one gate; give this or --min-score");
    if (minScore > bestScore)
      throw new UsageError(`--min-score: no score is above ${bestScore}, so nothing could pass`);
    return { minScore };
  }
  if (minAccuracy === undefined) return undefined;
  if (against === undefined)
    throw new UsageError("--min-accuracy goes with --against, as in --against label");
  if (minAccuracy < 0 || minAccuracy > 1)
    throw new UsageError("--min-accuracy: give a share from 0 to 1, as in 0.8");
  return { minAccuracy };
}

function scoreOptions({
  score,
  range,
  labels,
  against,
  minScore,
}: Flags): ScoreOptions | undefined {
  if (score === undefined) {
    const given = Object.entries({ range, labels, against, "min-score": minScore });
    const [stray] = given.find(([, value]) => value !== undefined) ?? [];
    if (stray) throw new UsageError(`--${stray} goes with --score, as in --score /verdict`);
    return undefined;
  }
  const ends =
    range === undefined ? undefined : /^(-?[\d.]*\d)(?:\.\.|[,:-])(-?[\d.]*\d)$/.exec(range);
  if (ends === null) throw new UsageError("--range: give the lowest and highest score, as in 1..5");
  const scores = labels?.map((pair) => {
    const [, label, value] = /^(.+)=(-?\d*\.?\d+)$/.exec(pair) ?? [];
    if (label === undefined)
      throw new UsageError("--labels: give each label its score, as in good=1,bad=0");
    return [label, Number(value)] as const;
  });
  return {
    pointer: /^(\/|$)/.test(score) ? score : `/${score}`,
    range: ends && [Number(ends[1]), Number(ends[2])],
    labels: scores && Object.fromEntries(scores),
  };
}
