// What a batch's driver and its workflows say to each other. A batch is a row of segments, each a
// `repairBatch` workflow small enough for one history.
import type { SomeLimits } from "./limits.ts";
import type { Outcome } from "./outcome.ts";
import type { SentRequest } from "./request.ts";
import type { Stored } from "./stored.ts";

export type ItemId = string | number;

export interface SegmentItem extends Pick<
  SentRequest,
  "task" | "input" | "storedInput" | "draft" | "draftErrors" | "draftOrigin"
> {
  item: ItemId;
  /** With a stored input: the digest that its result will have. */
  inputDigest?: string;
}

/** What the driver allows a segment. Each grant replaces the last. */
export interface Grant {
  /** Items that may be in flight at once. */
  slots: number;

  /** `close`: admit nothing more, and end once the items in flight have. */
  phase: "open" | "close";
}

export interface SegmentRequest {
  /**
   * Absent in format 1, whose segments record no results and are read by replay. Before format 3 an
   * item failed when 429s had used up its retries.
   */
  format?: 2 | 3;
  items: SegmentItem[];
  grant: Grant;
  /** What is left of the batch's limits on tokens and on dollars. */
  tokens?: number;
  cost?: number;
  limits?: SomeLimits;
  dispatch?: boolean;
  /** Report each stopped item's whole last reply. */
  keepReplies?: boolean;
  /** The pace that the provider's 429s forced on the segment before. */
  window?: number;
  /** The span under which each item is traced. */
  trace?: SentRequest["trace"];
  /** Whether the segment before kept to a `requestsPerMinute`. In a report, whether this one does. */
  paced?: true;
  /** The definition that the batch has used so far, by the name of the task. */
  definitions?: Record<string, string>;
}

/** An operation that was given up through no fault of the model, and run again. */
export interface Abandoned extends Pick<Outcome, "operation" | "usage"> {
  because: "worker_gone" | "rate_limited";
  tokensCharged: number;
  /** In dollars. Absent if there were none. */
  costCharged?: number;
}

/** One line of a results file. */
export type ItemResult<Value = unknown> = Outcome<Value> & {
  item: ItemId;
  /** A hash of the item's input. */
  inputDigest?: string;
  /** Earlier operations on this item, oldest first. */
  rerunOf?: Abandoned[];
  /** A limit on the whole batch stopped it, and not one of its own. `mendloop batch` runs it again next time. */
  starved?: true;
  /** The whole last rejected reply, in an experiment's first attempts. */
  reply?: string;
};

export interface Halt {
  /** `setup`: every call would fail alike. `tokens` and `cost`: that limit on the whole batch is reached. */
  cause: "setup" | "tokens" | "cost";
  message: string;
}

/** A result as its segment records it. */
export type RecordedResult = ItemResult & {
  /** Holds the `value`, or the `reply` as `rejected`. */
  stored?: Stored;
};

/** What a segment writes into its history whenever items finish or its state changes. */
export interface SegmentReport extends Pick<SegmentRequest, "window" | "paced" | "definitions"> {
  kind: "report";
  /** Those that no earlier report holds. */
  results: RecordedResult[];
  running: number;
  /** Whether it still means to admit items. */
  admitting: boolean;
  /** The most items in flight that one history has room for. */
  capacity?: number;
  /** Whether its history is too long for more items. */
  full: boolean;
  halt?: Halt;
}
