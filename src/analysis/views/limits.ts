import { plural } from "../../support/text.ts";
import type { LimitAdvice } from "../limits.ts";
import { decimal, percent, whole } from "./numbers.ts";
import { drawTable } from "./table.ts";

export function drawLimits(advice: LimitAdvice): string {
  const { inputs, repairs, limits } = advice;
  const table = drawTable([
    ["repairs", "valid", "gain", "ends at", "tokens", "if the transcript grew", ""],
    ...repairs.map(({ k, valid, gain, seconds, tokens, fits }) => [
      String(k),
      decimal(valid, 4),
      k === 0 ? "" : `+${decimal(gain, 4)}`,
      `${decimal(seconds, 2)}s`,
      whole(tokens.lastFailureOnly),
      whole(tokens.growingTranscript),
      fits ? "" : "does not fit",
    ]),
  ]);
  const block = Object.entries(limits).flatMap(([name, value]) =>
    value === undefined ? [] : [`  ${name}: ${value}`],
  );
  const heading = `Of first attempts ${percent(inputs.v)} are valid, and of repairs ${percent(inputs.q)}. An attempt takes ${decimal(advice.secondsPerAttempt, 2)}s.`;
  return [heading, table, bindingSentence(advice), ["limits:", ...block].join("\n")].join("\n\n");
}

function bindingSentence({
  binds,
  attemptsThatFit,
  secondsPerAttempt,
  inputs,
  limits,
  repairs,
}: LimitAdvice): string {
  switch (binds) {
    case "deadline": {
      const next = decimal((attemptsThatFit! + 1) * secondsPerAttempt, 2);
      return `The deadline binds: ${inputs.deadlineSeconds}s fits ${plural(attemptsThatFit!, "attempt")}, and the next would end at ${next}s.`;
    }
    case "tokens":
      return `The token limit binds: another attempt would take the run past ${whole(inputs.maxTokens!)} tokens.`;
    case "attempts":
      return `The attempts bind: ${percent(repairs[limits.maxAttempts - 1]!.valid)} are valid within ${plural(limits.maxAttempts, "attempt")}, against a target of ${percent(inputs.target)}.`;
  }
}
