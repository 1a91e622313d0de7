import type { Json } from "../support/json.ts";
// What workflows and activities say to each other. Histories store all of it.
import type { Fault } from "./faults.ts";
import type { Limits } from "./limits.ts";
import type { Grounding, Issue, Outcome, Step } from "./outcome.ts";
import type { RunRequest } from "./request.ts";

/** What a run needs to know of its task, fixed at its start. */
export interface Pinned {
  kind: "pinned";
  limits: Limits;
  /** Whether the scheduler runs a key's job once, however often it is sent. */
  deduplicates: boolean;
  maxOutputTokens?: number;
  /** The estimated input of the first call. Known only under a token limit. */
  promptTokens?: number;
}

/** What a run needs to know of the workers that serve it. */
export interface WorkerTraits {
  /** The silence after which a call counts as lost with its worker. */
  heartbeatMs: number;
  /** Whether the namespace has mendloop's search attributes. */
  searchable: boolean;
  /** Set if none of them exports metrics, which cost a tenth of a batch to record. */
  silent?: boolean;
  /** Set if the queue is one worker's alone. */
  alone?: boolean;
}

/** What a client that is its own worker knows without a look-up. */
export type PinnedAhead = Pinned & WorkerTraits;

/** Whoever can start a workflow can forge limits pinned ahead, so each call has them checked. */
export interface Claim {
  request: Omit<RunRequest, "input" | "draft">;
  /** The very object that governs the run. */
  pinned: Pinned;
}

export interface Call {
  task: string;
  operation: string;
  /** The same for every repeat of this call. */
  key: string;
  /** The run's deadline, in milliseconds since the epoch. */
  expiresAt: number;
}

/** A rejected reply, as the next request will show it. */
export interface Rejection {
  reply: string;
  errors: Issue[];
  /** Whether `reply` is a whole JSON value that a patch could apply to. */
  patchable: boolean;
  /** The evidence action that the first error selects. */
  offer?: string;
}

export interface Evidence {
  action: string;
  args: Json;
  text: string;
}

/** All that a request holds beyond the task's own prompt. */
export interface Transcript {
  rejection?: Rejection;
  evidence: Evidence[];
  sent: { job: string; receipt: unknown }[];
}

export interface ProposeCall extends Call, Transcript {
  input: unknown;
  attempt: number;
  /** Whether the run has an evidence action left. */
  mayGather: boolean;
  maxOutputTokens?: number;
  /** Validate this instead of calling the model. */
  draft?: { text: string; finishReason?: string };
  claim?: Claim;
}

export interface Valid {
  kind: "valid";
  value: Json;
  /** A hash of the value, the same for equal values. */
  digest: string;
  grounding?: Grounding;
}

export interface Forbidden {
  kind: "forbidden";
  error: Issue;
  hint?: string;
}

export interface Invalid extends Rejection {
  kind: "invalid";
  grounding?: Grounding;
}

export type Verdict = Valid | Invalid | Forbidden;

export type Turn =
  | { kind: "answer"; verdict: Verdict }
  | { kind: "job"; verdict: Verdict }
  | { kind: "action"; action: string; args: Json };

export type Proposal = (Turn | Fault) &
  Pick<Step, "inputTokens" | "outputTokens" | "finishReason" | "recovered" | "repair"> & {
    /** The start of the reply. */
    excerpt?: string;
  };

export interface GatherCall extends Call {
  input: unknown;
  action: string;
  args: Json;
}

export type Gathered = { kind: "completed" | "refused"; text: string } | Forbidden | Fault;

export interface DispatchCall extends Call {
  job: Json;
  /** From an earlier `held` result: release that job, and submit nothing. */
  ticket?: string;
}

/** What one try to send a job came to. */
export type SendResult =
  | { kind: "confirmed"; receipt?: unknown }
  /** The job exists but will not run until it is sent again with this ticket. */
  | { kind: "held"; ticket: string }
  /** `rejected`: this try provably did nothing. `retry`: another could go differently. */
  | { kind: "rejected" | "unknown"; message: string; retry: boolean; retryAfterMs?: number };

/** A result with the time its worker spent on it. */
export type Timed<Result> = Result & { workedMs?: number };

export interface Activities {
  mendloopPin(request: RunRequest): Promise<(Pinned | Fault) & WorkerTraits>;
  mendloopPropose(call: ProposeCall): Promise<Timed<Proposal>>;
  /** Runs calls side by side, signalling early results and returning the rest. */
  mendloopProposeMany(calls: ProposeCall[]): Promise<KeyedProposal[]>;
  mendloopGather(call: GatherCall): Promise<Timed<Gathered>>;
  mendloopDispatch(call: DispatchCall): Promise<Timed<SendResult | Fault>>;
  mendloopJoin(id: string, request: RunRequest): Promise<Outcome>;
}

export interface KeyedProposal {
  key: string;
  /** Tells this try from earlier ones under the same key. */
  activityId: string;
  proposal: Timed<Proposal>;
}
