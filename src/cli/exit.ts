import type { Outcome } from "../contract/outcome.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, stopped: 3, interrupted: 130 } as const;

export function exitCodeOf({ status }: Outcome): number {
  return status === "failed" ? EXIT.failed : status === "repair_exhausted" ? EXIT.stopped : EXIT.ok;
}
