import type { Narrowed } from "../contract/calls.ts";
import type { Finding } from "../contract/finding.ts";
import type { SomeLimits } from "../contract/limits.ts";
import type { JsonSchema, Sampling } from "../contract/messages.ts";
import type { Grounding, Issue } from "../contract/outcome.ts";
import type { RepairStrategy } from "../contract/pinned.ts";
import type { ModelDefinition } from "../models/callable.ts";
import type { ProviderOptions } from "../models/model.ts";
import type { SchedulerDefinition } from "../schedulers/definition.ts";
import type { PolicyFunction, PolicyRule, Violation } from "../validation/policy.ts";
import type { AnySchema } from "../validation/schema.ts";
import type { GroundedRule } from "./grounded.ts";
import type { GivenMessage } from "./messages.ts";
import type { ToolSettings } from "./toolbox.ts";

type MaybeAsync<T> = T | Promise<T>;

export interface TaskContext<Input> {
  input: Input;
  /** Aborts at the deadline and on cancellation. */
  signal: AbortSignal;
}

export type CheckResult =
  | Finding
  | Finding[]
  | { errors: Finding[]; grounding: Grounding }
  | undefined
  | void;

/** Runs after the schema has passed. What it returns earns a repair; a throw fails the run. */
export type Check<Input, Value> = (
  value: Value,
  context: TaskContext<Input>,
) => MaybeAsync<CheckResult>;

/** The text to show the model, why the action would not be done, or a policy stop. */
export type ActionResult = string | { refused: string } | { forbidden: Violation };

/** A read-only tool that the model may use between a rejected answer and its revision. */
export interface EvidenceAction<Input = unknown> {
  name: string;
  description: string;
  /** A JSON Schema of an object. Default: no arguments. */
  parameters?: JsonSchema;
  /** It is offered when the first error has one of these codes. */
  offeredFor: string[];
  /** Whether it is also offered before the first answer. Default false. */
  offeredFirst?: boolean;
  run(args: Record<string, unknown>, context: TaskContext<Input>): MaybeAsync<ActionResult>;
}

export interface TaskDefinition<Input = unknown, Value = unknown> extends Sampling, ToolSettings {
  name: string;
  /** Change it when something that the task's functions use has changed, so that no old result is reused. */
  version?: string | number;
  model: ModelDefinition;
  /** Answers every attempt after the first. */
  repairModel?: ModelDefinition;
  /** Each takes over in turn, when the model before it is down or rejects the call. */
  fallback?: ModelDefinition | ModelDefinition[];
  /** A Liquid template with `{{input}}` or `{{input.field}}`, or a function of the input. */
  prompt?: string | ((input: Input) => MaybeAsync<string>);
  system?: string | ((input: Input) => MaybeAsync<string>);
  /** Turns that go before the prompt, or stand in for it. Their contents are templates. `{{input.field}}` takes them whole from the input. */
  messages?: GivenMessage[] | string | ((input: Input) => MaybeAsync<GivenMessage[]>);
  /** Says that a prompt function changes by itself, as with the date, so that this is no reason to refuse a resume. */
  promptVaries?: boolean;
  /** A JSON Schema, or a zod or other Standard Schema. */
  schema?: AnySchema<Value>;
  /** Instead of `schema`: the field in which each input carries its own JSON Schema. */
  schemaFrom?: string;
  /** What the model is shown, if the Standard Schema's library cannot write JSON Schema. */
  jsonSchema?: JsonSchema;
  /** What must never be accepted or sent. A violation stops the run at once. */
  policy?: PolicyRule[] | PolicyFunction<Input>;
  /** Strings of the value that must occur in the input. */
  grounded?: GroundedRule[];
  checks?: Check<Input, Value>[];
  evidence?: EvidenceAction<Input>[];
  /** @internal A plan task's grammars for the turn after a rejection, or else for the first. */
  narrow?: (
    rejected: { value: unknown; errors: Issue[] } | undefined,
    context: TaskContext<Input>,
  ) => Promise<Narrowed>;
  /** @internal Set for the first stage of an experiment, whose one attempt is not the item's last. */
  goesOnElsewhere?: boolean;
  /** The name of a tool whose arguments are the answer. Default: the answer is the reply's text. */
  answerTool?: string;
  limits?: SomeLimits;
  scheduler?: SchedulerDefinition<Value>;
  /** Default `auto`: only the wrong fields after a slip, and otherwise a new start. */
  repair?: RepairStrategy;
  /** Ask the provider to hold the reply to the schema. Default true. */
  structuredOutput?: boolean;
  /** Watch the reply as it comes, to stop a loop and to notice a stall. Default true. */
  stream?: boolean;
  /** Default: the provider's, or 4096 under a limit on tokens or cost. */
  maxOutputTokens?: number;
  /** Passed to an AI SDK provider as they are. */
  providerOptions?: ProviderOptions;
}
