import { causesOf } from "../support/errors.ts";
import { FAILURE_TYPE } from "./names.ts";
import type { Failed } from "./outcome.ts";

/** The `failed` outcome inside the error that a failed `repairLoop` workflow raises. */
export function failedOutcomeIn(error: unknown): Failed | undefined {
  const failures = causesOf(error) as ({ type?: unknown; details?: Failed[] } | undefined)[];
  return failures.find((failure) => failure?.type === FAILURE_TYPE)?.details?.[0];
}
