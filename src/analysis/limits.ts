// What each repair buys, and what fits a deadline.

export interface LimitInputs {
  /** The chance that the first attempt is valid, and that a repair is. */
  v: number;
  q: number;
  secondsPerAttempt: number;
  deadlineSeconds?: number;
  promptTokens: number;
  outputTokens: number;
  /** The errors and instructions that a repair request adds. */
  feedbackTokens: number;
  maxTokens?: number;
  /** The share of valid outputs that is enough. */
  target: number;
}

export interface LimitRow {
  /** The number of repairs allowed. */
  k: number;
  valid: number;
  /** Over one repair fewer. */
  gain: number;
  /** From the run's start to the end of this attempt. */
  seconds: number;
  /** For all attempts so far: resending only the last failure, and resending them all. */
  tokens: { lastFailureOnly: number; growingTranscript: number };
  fits: boolean;
}

export interface LimitAdvice {
  inputs: LimitInputs;
  secondsPerAttempt: number;
  /** Attempts that end before the deadline. Null without one. */
  attemptsThatFit: number | null;
  repairs: LimitRow[];
  /** What keeps the advice from one more attempt. */
  binds: "deadline" | "tokens" | "attempts";
  limits: { maxAttempts: number; deadline: string; maxTokens?: number };
}

const MOST_REPAIRS = 9;
/** A repair that adds less than this is not worth allowing. */
const SMALLEST_GAIN = 0.001;
const DEADLINE_MARGIN = 1.25;

export function adviseLimits(inputs: LimitInputs): LimitAdvice {
  const { secondsPerAttempt, deadlineSeconds, maxTokens, target } = inputs;
  const rows = Array.from({ length: MOST_REPAIRS + 1 }, (_, k) => rowFor(inputs, k));
  const enough = rows.findIndex(
    ({ valid }, k) => valid >= target || (rows[k + 1]?.gain ?? 0) < SMALLEST_GAIN,
  );
  const blocked = rows.slice(0, enough + 1).find(({ fits }) => !fits);
  const chosen = rows[blocked ? Math.max(blocked.k - 1, 0) : enough]!;
  const outOfTime = blocked && blocked.seconds >= (deadlineSeconds ?? Infinity);
  const keepsDeadline = deadlineSeconds !== undefined && chosen.seconds < deadlineSeconds;
  return {
    secondsPerAttempt,
    // At exactly the deadline it is too late.
    attemptsThatFit:
      deadlineSeconds === undefined
        ? null
        : Math.ceil(round(deadlineSeconds / secondsPerAttempt)) - 1,
    repairs: rows.slice(0, Math.max(enough, 3) + 1),
    binds: outOfTime ? "deadline" : blocked ? "tokens" : "attempts",
    limits: {
      maxAttempts: chosen.k + 1,
      deadline: `${keepsDeadline ? deadlineSeconds : Math.ceil(chosen.seconds * DEADLINE_MARGIN)}s`,
      maxTokens,
    },
    inputs,
  };
}

function rowFor(inputs: LimitInputs, k: number): LimitRow {
  const {
    v,
    q,
    promptTokens,
    outputTokens,
    feedbackTokens,
    deadlineSeconds = Infinity,
    maxTokens = Infinity,
  } = inputs;
  const validAfter = (repairs: number) => (repairs < 0 ? 0 : 1 - (1 - v) * (1 - q) ** repairs);
  const withFailures = (resent: number) =>
    Math.round((k + 1) * (promptTokens + outputTokens) + resent * (outputTokens + feedbackTokens));
  const tokens = {
    lastFailureOnly: withFailures(k),
    growingTranscript: withFailures((k * (k + 1)) / 2),
  };
  const seconds = round((k + 1) * inputs.secondsPerAttempt);
  const fits = seconds < deadlineSeconds && tokens.lastFailureOnly <= maxTokens;
  return {
    k,
    valid: round(validAfter(k)),
    gain: round(validAfter(k) - validAfter(k - 1)),
    seconds,
    tokens,
    fits,
  };
}

/** Drops the noise of binary fractions, so that 0.96 is 0.96. */
const round = (value: number) => Number(value.toFixed(10));
