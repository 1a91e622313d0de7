// What workflows and activities say to each other. Histories store all of it.
import type { Json } from "../support/json.ts";
import type { Fault } from "./faults.ts";
import type { Finding } from "./finding.ts";
import type { Feature, JsonSchema, Message, ModelReply } from "./messages.ts";
import type { Grounding, Issue, Step } from "./outcome.ts";
import type { Repair, TaskDigests } from "./pinned.ts";
import type { Stored } from "./stored.ts";

export interface Call {
  task: string;
  operation: string;
  /** The same for every repeat of this call. */
  key: string;
  /** The run's deadline, in milliseconds since the epoch. */
  expiresAt: number;
  /** Holds the call's `input` and `messages`, or its `job`. */
  stored?: Stored;
  /** Set in a batch, whose items share a history: larger results are stored, values included. */
  inlineBytes?: number;
}

/** Asks for the prompt of an input. It is made once, so every call of the run sends the same. */
export interface PrepareCall extends Call {
  kind: "prepare";
  input: unknown;
  digests: TaskDigests;
}

export interface Prepared {
  kind: "prepared";
  /** What the task's prompt functions gave, and its hash. Templates need neither. */
  messages?: Message[];
  promptDigest?: string;
  /** The estimated input of the first call. */
  promptTokens: number;
  narrowed?: Narrowed;
  /** Holds the input and the messages. */
  stored?: Stored;
}

/** Narrower schemas than the task's own, which a provider's grammar holds one turn to. */
export interface Narrowed {
  answer?: JsonSchema;
  /** The parts of a rejected value to ask for, in place of the very fields that the errors name. */
  fields?: WrongField[];
  /** The arguments of evidence actions, by name. */
  actions?: Record<string, JsonSchema>;
}

/** A field that a repair may ask for by itself. */
export interface WrongField {
  /** Its name in that repair's reply, and its place in the value. */
  key: string;
  path: string;
  /** One of the two. With no allowed value, it can only be dropped. */
  schema?: JsonSchema;
  allowed?: Json[];
  /** What `null` removes: the field itself, or the entry of a list that holds it. */
  drops?: string;
}

/** A rejected reply, as the next request will show it. */
export interface Rejection {
  reply: string;
  errors: Issue[];
  /** Whether `reply` is a whole JSON value that a patch could apply to. */
  patchable: boolean;
  /** Present if mending these could cure every error. It is a `slip` if the rest is worth keeping. */
  fields?: WrongField[];
  slip?: boolean;
  narrowed?: Narrowed;
  /** A hash of the value, or else of the text. */
  digest?: string;
  /** The strategies that have brought this very reply back, oldest first. */
  copied?: Repair[];
  /** Set for a caller's draft, which the model did not write. */
  fromCaller?: boolean;
  /** The evidence action that the first error selects. */
  offer?: string;
  /** Holds the reply, as `rejected`. */
  stored?: Stored;
}

export interface Evidence {
  action: string;
  args: Json;
  text: string;
}

/** All that a request holds beyond the task's own prompt. */
export interface Transcript {
  rejection?: Rejection;
  /** A draft that its caller found wrong. No check here could reject it if it came back. */
  refusedDraft?: { digest?: string; errors: Finding[] };
  evidence: Evidence[];
  sent: { job: string; receipt: unknown }[];
}

/** What one turn asks of the model after the task's own prompt, word for word. */
export interface FollowUp {
  repair?: Step["repair"];
  /** The one evidence action that the model may take. */
  action?: string;
  /** Whether the rejected reply goes before `turns`, as the model's own turn. */
  quotesReply?: boolean;
  /** What the answer is held to instead of the task's schema, and the action instead of its own. */
  schema?: JsonSchema;
  parameters?: JsonSchema;
  /** Whether a task that answers through a tool must call one, so that its grammar binds. */
  forcesTool?: boolean;
  turns: Message[];
}

export interface ProposeCall extends Call, Transcript {
  input: unknown;
  messages?: Message[];
  /** Both are absent in a run of format 1. */
  digests?: TaskDigests;
  followUp?: FollowUp;
  attempt: number;
  /** Whether the run has an evidence action left. */
  mayGather: boolean;
  maxOutputTokens?: number;
  /** Whether a reply that loops is stopped. That of the last attempt never is. */
  cutsLoops?: boolean;
  /** Which of the task's models to ask, and the features that it has refused. Default: the first. */
  model?: number;
  without?: Feature[];
  /** Validate this instead of calling the model. */
  draft?: Draft;
}

export interface Draft {
  text: string;
  finishReason?: string;
  /** What the caller found wrong with it. */
  errors?: Finding[];
  /** Set if a model wrote it in an earlier run, whose verdict `errors` holds. */
  forked?: boolean;
}

export interface Valid {
  kind: "valid";
  value: Json;
  /** A hash of the value, the same for equal values. */
  digest: string;
  grounding?: Grounding;
  /** Holds the value. `value` is then only the start of its JSON. */
  stored?: Stored;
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

/** What a step keeps of its call. */
export const CALL_FACTS = [
  "model",
  "inputTokens",
  "outputTokens",
  "estimated",
  "cost",
  "finishReason",
  "recovered",
  "repair",
  "without",
  "warnings",
] as const;

export type Proposal = (Turn | Fault) &
  Pick<Step, (typeof CALL_FACTS)[number]> & {
    /** The start of the part of the reply that was judged, unless it is a valid answer. */
    excerpt?: string;
    /** The whole reply, or where it is. */
    reply?: Pick<ModelReply, "text" | "reasoning" | "toolCalls">;
    stored?: Stored;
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

/** The result of one of the calls that share an activity. */
export interface KeyedResult {
  key: string;
  /** Tells this try from earlier ones under the same key. */
  activityId: string;
  proposal: Timed<Proposal | Prepared>;
}
