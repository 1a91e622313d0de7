// What a batch's driver and its workflows say to each other. A batch is a row of segments, each a
// `repairBatch` workflow small enough for one history.
import type { SomeLimits } from "./limits.ts";
import type { Outcome } from "./outcome.ts";
import type { RunRequest } from "./request.ts";

export type ItemId = string | number;

export interface SegmentItem extends Pick<RunRequest, "task" | "input" | "draft" | "draftOrigin"> {
  item: ItemId;
}

/** What the driver allows a segment. Each grant replaces the last. */
export interface Grant {
  /** Items that may be in flight at once. */
  slots: number;

  /** `drain`: admit nothing more. `close`: the driver has every result, so end the workflow. */
  phase: "open" | "drain" | "close";
}

export interface SegmentRequest {
  items: SegmentItem[];
  grant: Grant;
  /** What is left of the batch's token limit. */
  tokens?: number;
  limits?: SomeLimits;
  dispatch?: boolean;
  /** Report each stopped item's whole last reply. */
  keepReplies?: boolean;
  /** The pace that the provider's 429s forced on the segment before. */
  window?: number;
}

/** An operation that was given up through no fault of the model, and run again. */
export interface Abandoned extends Pick<Outcome, "operation" | "usage"> {
  because: "worker_gone" | "rate_limited";
  tokensCharged: number;
}

/** One line of a results file. */
export type ItemResult<Value = unknown> = Outcome<Value> & {
  item: ItemId;
  /** Earlier operations on this item, oldest first. */
  rerunOf?: Abandoned[];
  /** The batch's token limit stopped it, not its own. `mendloop batch` runs it again next time. */
  starved?: true;
  /** The whole last rejected reply, in an experiment's first attempts. */
  reply?: string;
};

export interface Halt {
  /** `setup`: every call would fail alike. `tokens`: the batch's token limit is reached. */
  cause: "setup" | "tokens";
  message: string;
}

export interface PageRequest {
  /** How many results the caller already has. */
  from: number;
  /** The workflow was terminated: report the items it had in flight as cancelled. */
  terminated?: boolean;
}

export interface Page {
  results: ItemResult[];
  /** Whether finished results remain beyond this page. */
  more: boolean;
  /** Items taken from the start of the request's list so far. */
  admitted: number;
  running: number;
  /** Items that it still means to admit. */
  waiting: number;

  /** Calls allowed at once since the provider last answered 429. */
  window?: number;
  halt?: Halt;
}
