import type { Failed, Stopped } from "../contract/outcome.ts";

/** Thrown to end a run without a value. Only `runLoop` catches it. */
export class Stop extends Error {
  readonly reason: Stopped["reason"] | Failed["reason"];

  /** `detail` is a failure's cause, or for a limit the advice that fits this case. */
  constructor(reason: Stop["reason"], detail = "") {
    super(detail);
    this.reason = reason;
  }
}
