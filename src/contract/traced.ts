// What a run hands over to be traced. None of it is stored.
import type {
  DispatchCall,
  GatherCall,
  Gathered,
  Proposal,
  ProposeCall,
  SendResult,
} from "./calls.ts";
import type { Fault } from "./faults.ts";
import type { Outcome } from "./outcome.ts";
import type { TraceContext } from "./request.ts";

/** The call behind a step, with its result if one came. */
export type StepCall =
  | { kind: "propose"; call: ProposeCall; result?: Proposal }
  | { kind: "gather"; call: GatherCall; result?: Gathered }
  | { kind: "dispatch"; call: DispatchCall; result?: SendResult | Fault };

export interface EndedRun {
  outcome: Outcome;
  /** In milliseconds since the epoch. */
  startedAt: number;
  /** The time that its draft took before that, from which the outcome's times count. */
  draftMs?: number;
  parent?: TraceContext;
  /** One for each step, where content is wanted. */
  calls?: StepCall[];
}

/** Present if the worker that pinned a run has an OpenTelemetry SDK. */
export interface Tracing {
  /** Whether spans may hold prompts and replies. */
  content: boolean;
  /** The span in which it pinned the run, if the worker's own interceptors made one. */
  parent?: TraceContext;
}
