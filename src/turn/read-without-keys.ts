// A key that a model echoes must not be stored, and only the model may change a value.
import type { Turn } from "../contract/calls.ts";
import { issue } from "../contract/issue.ts";
import type { ModelReply } from "../contract/messages.ts";
import { canonical } from "../support/json.ts";
import { readTurn } from "./read-turn.ts";
import { invalid } from "./rejection.ts";

const KEY_IN_VALUE = issue(
  "key_in_value",
  "The value holds a secret key. Give it without the key.",
);

/**
 * Reads a reply with its keys hidden, since reading clips and quotes, after which a key cannot be
 * recognised. What that yields is accepted only if the reply as it came yields the same.
 */
export async function readWithoutKeys(
  { hidden, asItCame }: Record<"hidden" | "asItCame", ModelReply>,
  subject: Parameters<typeof readTurn>[1],
): ReturnType<typeof readTurn> {
  const read = await readTurn(hidden, subject);
  if (hidden === asItCame || !isAccepted(read.turn)) return read;
  if (canonical((await readTurn(asItCame, subject)).turn) === canonical(read.turn)) return read;
  const verdict = invalid(subject, [KEY_IN_VALUE], read.text);
  return { turn: { kind: "answer", verdict }, text: read.text };
}

const isAccepted = (turn: Turn) => turn.kind === "action" || turn.verdict.kind === "valid";
