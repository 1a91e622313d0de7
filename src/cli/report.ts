import { basename } from "node:path";
import { buildReport, type Report } from "../analysis/report.ts";
import type { ScoreOptions } from "../analysis/score.ts";
import { reportSections } from "../analysis/views/report.ts";
import { drawSections } from "../analysis/views/table.ts";
import { readManifest, readResults } from "../batch/files/results.ts";
import { UsageError } from "../support/errors.ts";
import { openSource } from "../support/text-file.ts";
import { EXIT } from "./exit.ts";
import { type OutputFlags, printResult } from "./output.ts";
import { reportWriter } from "./report-file.ts";

interface Flags extends OutputFlags {
  score?: string;
  range?: string;
  labels?: string[];
  html?: string;
}

export default async function report(paths: string[], flags: Flags): Promise<number> {
  const score = scoreOptions(flags);
  const savePage = flags.html === undefined ? undefined : reportWriter(flags.html);
  const distinct = new Set(paths.map((path) => basename(path))).size === paths.length;
  const reports: Report[] = [];
  for (const path of paths)
    reports.push(await reportOn(path, distinct ? basename(path) : path, score));
  if (savePage) {
    const { reportPage } = await import("../analysis/views/report-page.ts");
    savePage(reportPage(reports));
  }
  await printResult(flags, reports.length === 1 ? reports[0] : { cohorts: reports }, () =>
    drawSections(reportSections(reports)),
  );
  return EXIT.ok;
}

export async function reportOn(path: string, name: string, score?: ScoreOptions): Promise<Report> {
  const manifest = readManifest(path);
  const built = await buildReport(readResults(await openSource(path), manifest !== undefined), {
    name,
    total: manifest?.total,
    score,
  });
  if (built.total === 0) throw new UsageError(`${path}: there are no results in it`);
  return built;
}

function scoreOptions({ score, range, labels }: Flags): ScoreOptions | undefined {
  if (score === undefined && (range ?? labels))
    throw new UsageError("--range and --labels go with --score");
  if (score === undefined) return undefined;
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
