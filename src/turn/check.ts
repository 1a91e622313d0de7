import type { WrongField } from "../contract/calls.ts";
import type { ModelReply } from "../contract/messages.ts";
import type { Issue } from "../contract/outcome.ts";
import { normalFinishReason } from "../models/finish-reasons.ts";
import { liftTextCalls } from "../models/text-calls.ts";
import type { Task } from "../task/task.ts";
import { describeTask } from "./outline.ts";
import { readTurn } from "./read-turn.ts";

export type Checked<Value = unknown> =
  | { ok: true; value: Value; recovered: string[] }
  /** `forbidden`: the error is a policy's, and would stop a run instead of earning a repair. */
  | { ok: false; error: Issue; errors: Issue[]; forbidden: boolean };

export interface CheckOptions<Input> extends Pick<
  ModelReply,
  "finishReason" | "toolCalls" | "reasoning"
> {
  input?: Input;
  /** For a reply that was asked for a patch or for some fields: the JSON of the value that it changes. */
  patches?: string;
  /** The fields that it was asked for, as `show --attempt` gives them. */
  fields?: WrongField[];
}

/** Reads and validates a reply exactly as a run would, with no model and no server. */
export async function checkReply<Input, Value>(
  task: Task<Input, Value>,
  text: string | null,
  { input, patches, fields, finishReason, toolCalls, reasoning }: CheckOptions<Input> = {},
): Promise<Checked<Value>> {
  const given = { text, toolCalls, reasoning, finishReason: normalFinishReason(finishReason) };
  const { answerTools, actions, tools = [] } = describeTask(task).outline;
  const reply = [answerTools, actions, tools].flat().length > 0 ? liftTextCalls(given) : given;
  const { turn, recovered = [] } = await readTurn(reply, {
    task,
    input,
    schema: task.schemaFor(input),
    signal: NEVER,
    repair: patches === undefined ? undefined : fields ? "fields" : "patch",
    rejection:
      patches === undefined ? undefined : { reply: patches, errors: [], patchable: true, fields },
  });
  const { verdict } = turn as Extract<typeof turn, { kind: "answer" | "job" }>;
  if (verdict.kind === "valid") return { ok: true, value: verdict.value as Value, recovered };
  const errors = verdict.kind === "invalid" ? verdict.errors : [verdict.error];
  return { ok: false, error: errors[0]!, errors, forbidden: verdict.kind === "forbidden" };
}

const NEVER = new AbortController().signal;
