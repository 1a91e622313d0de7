import type { Issue } from "../contract/outcome.ts";
import type { Task } from "../task/task.ts";
import { normalFinishReason } from "./envelope.ts";
import { readTurn } from "./read-turn.ts";

export type Checked<Value = unknown> =
  | { ok: true; value: Value; recovered: string[] }
  /** `forbidden`: the error is a policy's, and would stop a run instead of earning a repair. */
  | { ok: false; error: Issue; errors: Issue[]; forbidden: boolean };

/** Reads and validates a reply exactly as a run would, with no model and no server. */
export async function checkReply<Input, Value>(
  task: Task<Input, Value>,
  text: string | null,
  { input, finishReason }: { input?: Input; finishReason?: string } = {},
): Promise<Checked<Value>> {
  const reply = { text, finishReason: normalFinishReason(finishReason) };
  const subject = { task, input, schema: task.schemaFor(input), signal: NEVER, repair: undefined };
  const { turn, recovered = [] } = await readTurn(reply, subject);
  const { verdict } = turn as Extract<typeof turn, { kind: "answer" | "job" }>;
  if (verdict.kind === "valid") return { ok: true, value: verdict.value as Value, recovered };
  const errors = verdict.kind === "invalid" ? verdict.errors : [verdict.error];
  return { ok: false, error: errors[0]!, errors, forbidden: verdict.kind === "forbidden" };
}

const NEVER = new AbortController().signal;
