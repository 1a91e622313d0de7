// A prompt function may read a file or a database, so its text does not say what it asks. These
// compare what it gives, so that a result is reused only for the request that produced it.
import { setTimeout as sleep } from "node:timers/promises";
import type { Message } from "../contract/messages.ts";
import { digestOf } from "../support/digest.ts";
import { type AnyTask, isTemplated } from "./task.ts";

/** A prompt that draws one of two orders at random gives the same this often once in 4,096. */
const TRIES = 12;

/** The prompt for an input, or `undefined` if it takes longer than a run may. */
export async function promptInTime(task: AnyTask, input: unknown): Promise<Message[] | undefined> {
  if (isTemplated(task)) return task.promptFor(input);
  const over = new AbortController();
  const late = sleep(task.limits.deadline, undefined, { signal: over.signal });
  return Promise.race([task.promptFor(input), late]).finally(() => over.abort());
}

/**
 * Compares a task's prompt for an input with one that a result came from. A prompt that is `unsteady`
 * reads differently each time, as with the clock in it, so only the task's `version` can tell.
 */
export async function comparePrompt(
  task: AnyTask,
  input: unknown,
  recorded: string,
): Promise<"same" | "changed" | "unsteady"> {
  const seen = new Set<string>();
  for (let tries = 0; tries < TRIES; tries += 1) {
    const prompt = await promptInTime(task, structuredClone(input));
    if (prompt && digestOf(prompt) === recorded) return tries === 0 ? "same" : "unsteady";
    if (!prompt || seen.add(digestOf(prompt)).size > 1) return "unsteady";
    await sleep(1);
  }
  return "changed";
}
