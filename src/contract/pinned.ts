// What a run fixes at its start, and keeps whatever later happens to its task or its workers.
import type { Limits } from "./limits.ts";
import type { JsonSchema, Message, Sampling, Tool, ToolChoice } from "./messages.ts";
import type { Stored } from "./stored.ts";

export const REPAIRS = ["fields", "hint", "resample", "regenerate", "patch", "bare"] as const;
export const REPAIR_STRATEGIES = ["auto", ...REPAIRS] as const;
export type Repair = (typeof REPAIRS)[number];
export type RepairStrategy = (typeof REPAIR_STRATEGIES)[number];

export interface Pinned {
  kind: "pinned";
  limits: Limits;
  /** Absent in older histories, whose advice always spoke of jobs. */
  hasScheduler?: boolean;
  /** Whether the scheduler runs a key's job once, however often it is sent. */
  deduplicates: boolean;
  maxOutputTokens?: number;
  /** What a call may write beyond its output cap. */
  addedOutputTokens?: number;
  /** Absent in histories of format 1. */
  task?: PinnedTask;
  /** Only in histories of format 1, under a token limit: the estimated input of the first call. */
  promptTokens?: number;
}

/** How a task asks for a repair. */
export interface RepairStyle {
  repair: RepairStrategy;
  answerTool?: string;
  offersJobTool: boolean;
  /** Whether its answer is calls to tools of its own, or text. */
  hasTools?: boolean;
  /** The evidence action that is offered before the first answer. */
  firstAction?: string;
}

/** Dollars per million tokens. */
export interface Rates {
  input: number;
  output: number;
}

export interface PinnedModel {
  name: string;
  role: "model" | "repairModel" | "fallback";
  requestsPerMinute?: number;
  /** The most that it may charge. Present only under a limit on cost. */
  rates?: Rates;
}

export interface PinnedTask extends RepairStyle {
  model: string;
  /** The first is `model`. */
  models?: PinnedModel[];
  /** Set for the first stage of an experiment, whose one attempt is not the item's last. */
  goesOnElsewhere?: boolean;
  /** Whether the prompt is only templates, which need no call to be filled in. */
  templated: boolean;
  digests: TaskDigests;
  /** A hash of the prompt's text, the schema and the version. A batch keeps to one. */
  definition: string;
  /** One of the two. */
  outline?: Outline;
  stored?: Stored;
}

/** Hashes that each call carries, so that a worker can tell whether its task is still the run's. */
export interface TaskDigests {
  outline: string;
  /** Of the schema and the version. */
  schema: string;
  /** Of the model's name and the provider's options. */
  model: string;
}

/** All of a request that comes from the task, rather than from the input or an earlier reply. */
export interface Outline {
  /** Absent if any part of the prompt is a function. */
  templates?: { system?: string; messages?: Message[] | string; prompt?: string };
  /** One of the two. */
  schema?: JsonSchema;
  schemaFrom?: string;
  /** How to answer, and the words before the schema's text. */
  instruction: string;
  schemaIntroduction: string;
  /** Tools whose parameters are the schema. */
  answerTools: Omit<Tool, "parameters">[];
  actions: Tool[];
  /** The task's own tools, whose calls are its answer. */
  tools?: Tool[];
  toolChoice?: ToolChoice;
  structuredOutput: boolean;
  settings: Sampling & { maxOutputTokens?: number };
}

/** What a run needs to know of the workers that serve it. */
export interface WorkerTraits {
  /** The silence after which a call counts as lost with its worker. */
  heartbeatMs: number;
  /** Whether the namespace has mendloop's search attributes. */
  searchable: boolean;
  /** Set if none of them exports metrics, which cost a tenth of a batch to record. */
  skipsMetrics?: boolean;
  /** Set if no other worker serves the queue. */
  hasPrivateQueue?: boolean;
}
