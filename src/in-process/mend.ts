import { randomUUID } from "node:crypto";
import type { Outcome } from "../contract/outcome.ts";
import { type DraftFields, parseRequest } from "../contract/request.ts";
import { UsageError } from "../support/errors.ts";
import { defined, isObject, type Json } from "../support/json.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { toMessages } from "../task/messages.ts";
import { requireRunnable, type ToolTaskDefinition } from "../task/task.ts";
import type { ToolAnswer } from "../task/toolbox.ts";
import { toRegistry } from "../turn/registry.ts";
import { RealClock } from "./clock.ts";
import { recentTask } from "./recent.ts";
import { startInProcess } from "./start.ts";

interface CallFields<Input> extends DraftFields {
  /** Names the call in its outcome and its traces. Default `mend`. */
  name?: string;
  /** With it, `prompt`, `system` and `messages` are templates. Without it they are plain text. */
  input?: Input;
  /** Aborting it ends the call as `failed`/`cancelled`. */
  signal?: AbortSignal;
}

type NotForOneCall = "name" | "scheduler";

/** A task's fields, and those of one call. */
export type MendOptions<Input = unknown, Value = unknown> = CallFields<Input> &
  Omit<TaskDefinition<Input, Value>, NotForOneCall>;

/** The same with `tools`. Its `schema`, if it has one, is that of an answer in text. */
export type MendToolOptions<Input = unknown, Text = Json> = CallFields<Input> &
  Omit<ToolTaskDefinition<Input, Text>, NotForOneCall>;

/**
 * Runs the loop once in this process, and stores nothing. It gives every status as a value, and
 * rejects with a `UsageError` only if the options are wrong or the model's key is not set.
 */
export function mend<Text = Json, Input = unknown>(
  options: MendToolOptions<Input, Text>,
): Promise<Outcome<ToolAnswer<Text>>>;
export function mend<Value = unknown, Input = unknown>(
  options: MendOptions<Input, Value>,
): Promise<Outcome<Value>>;
export async function mend(options: object): Promise<Outcome> {
  if (!isObject(options)) throw new UsageError("mend: give {model, schema, prompt}");
  if (options.scheduler !== undefined)
    throw new UsageError(
      "mend: scheduler: a job could be lost or sent twice without a durable run; use createClient",
    );
  const given = options as unknown as MendOptions;
  const { name = "mend", input, draft, draftErrors, signal, ...fields } = withAnInput(given);
  const task = recentTask({ name, ...fields }, "mend");
  await requireRunnable(task);
  return startInProcess({
    tasks: toRegistry([task]),
    operation: `${name}-${randomUUID()}`,
    request: parseRequest({ task: name, input, draft, draftErrors }, "mend"),
    clock: new RealClock(),
    signal,
  }).outcome;
}

/** The same functions for every call, so that calls which differ only in their words share a task. */
const FROM_INPUT = {
  system: ({ system }: MendOptions) => system,
  messages: ({ messages }: MendOptions) => messages,
  prompt: ({ prompt }: MendOptions) => prompt,
};

/**
 * Turns that come with no input hold their users' words, so they become the input themselves. They
 * are then never read as templates, and the reader and `grounded` know what the model was shown.
 */
function withAnInput(options: MendOptions): MendOptions {
  if (options.input !== undefined) return options;
  const { system, messages, prompt } = options;
  const isWritten = messages !== undefined && typeof messages !== "function";
  const turns = defined({
    system: system && typeof system === "string" ? system : undefined,
    messages: isWritten ? toMessages(messages, "mend: messages") : undefined,
    prompt: prompt && typeof prompt === "string" ? prompt : undefined,
  });
  const verbatim = Object.entries(FROM_INPUT).filter(([field]) => field in turns);
  return { ...options, ...Object.fromEntries(verbatim), input: turns };
}
