import { z } from "zod";
import { adviseLimits, type LimitInputs } from "../analysis/limits.ts";
import type { Report } from "../analysis/report.ts";
import { drawLimits } from "../analysis/views/limits.ts";
import { estimate, time } from "../analysis/views/numbers.ts";
import { durationSchema } from "../contract/limits.ts";
import { UsageError } from "../support/errors.ts";
import { parseOrExplain } from "../support/parse.ts";
import { EXIT } from "./exit.ts";
import { type OutputFlags, printResult } from "./output.ts";
import { reportOn } from "./report.ts";

interface Flags
  extends
    OutputFlags,
    Partial<Pick<LimitInputs, "v" | "q" | "promptTokens" | "outputTokens" | "maxTokens">> {
  decodeRate?: number;
  prefill?: string;
  deadline?: string;
  feedbackTokens: number;
  target: number;
}

const USUAL_PROMPT_TOKENS = 500;
const share = z.number().min(0).max(1);
const count = z.number().min(0);

export default async function limits(path: string | undefined, flags: Flags): Promise<number> {
  const report = path === undefined ? undefined : await reportOn(path, path);
  const advice = adviseLimits(inputsOf(flags, report));
  const measured = report && {
    v: report.repair.firstValid,
    q: report.repair.revisionSuccess,
    attemptMs: report.latency.attemptMs,
    missedDeadline: report.byReason.deadline ?? 0,
  };
  const basis =
    measured &&
    `Measured: v ${estimate(measured.v)}; q ${estimate(measured.q)}; an attempt takes ${time(measured.attemptMs?.p50)} (p50), ${time(measured.attemptMs?.p90)} (p90, used here); ${measured.missedDeadline} of ${report.total} runs missed their deadline, and would have taken longer.\n`;
  await printResult(flags, { ...advice, measured }, () => (basis ?? "") + drawLimits(advice));
  return EXIT.ok;
}

/** A flag wins over a measurement. */
function inputsOf(flags: Flags, report?: Report): LimitInputs {
  const need = (flag: string, schema: z.ZodNumber, value: number | null | undefined) => {
    if (value === undefined || value === null) {
      throw new UsageError(
        `${flag}: is missing; ${report ? "the results do not measure it, so give it" : "give it, or a results file"}`,
      );
    }
    return parseOrExplain(schema, value, flag);
  };
  const v = need("--v", share, flags.v ?? report?.repair.firstValid.rate);
  const q = need(
    "--q",
    share,
    flags.q ?? report?.repair.revisionSuccess.rate ?? (v === 1 ? 0 : undefined),
  );
  const outputTokens = need(
    "--output-tokens",
    count,
    flags.outputTokens ?? report?.firstAttempt?.outputTokens,
  );
  const measuredMs = flags.decodeRate === undefined ? report?.latency.attemptMs?.p90 : undefined;
  const secondsPerAttempt =
    measuredMs === undefined
      ? seconds("--prefill", flags.prefill ?? "0") +
        outputTokens / need("--decode-rate", z.number().positive(), flags.decodeRate)
      : measuredMs / 1000;
  const deadline =
    flags.deadline ?? (report?.latency.deadlineMs ? `${report.latency.deadlineMs}ms` : undefined);
  return {
    v,
    q,
    outputTokens,
    secondsPerAttempt: Math.max(secondsPerAttempt, 0.001),
    deadlineSeconds:
      deadline === undefined
        ? undefined
        : need("--deadline", z.number().positive(), seconds("--deadline", deadline)),
    promptTokens: need(
      "--prompt-tokens",
      count,
      flags.promptTokens ?? report?.firstAttempt?.inputTokens ?? USUAL_PROMPT_TOKENS,
    ),
    feedbackTokens: need("--feedback-tokens", count, flags.feedbackTokens),
    maxTokens: parseOrExplain(z.int().min(0).optional(), flags.maxTokens, "--max-tokens"),
    target: need("--target", share, flags.target),
  };
}

function seconds(flag: string, duration: string): number {
  return parseOrExplain(durationSchema, duration, flag) / 1000;
}
