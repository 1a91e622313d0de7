// A prompt function may read a file or a database, so its text does not say what it asks. These
// compare what it gives, so that a result is reused only for the request that produced it.
import { setTimeout as sleep } from "node:timers/promises";
import type { Message } from "../contract/messages.ts";
import { digestOf } from "../support/digest.ts";
import { type AnyTask, isTemplated } from "./task.ts";

/** A prompt that draws one of two orders at random gives the same this often once in 4,096. */
const TRIES = 12;
/** Long enough for a clock that shows seconds to move. */
const CLOCK_TICK_MS = 1100;

/** The prompt for an input, or `undefined` if it takes longer than a run may. */
export async function promptInTime(task: AnyTask, input: unknown): Promise<Message[] | undefined> {
  if (isTemplated(task)) return task.promptFor(input);
  const over = new AbortController();
  const late = sleep(task.limits.deadline, undefined, { signal: over.signal });
  return Promise.race([task.promptFor(input), late]).finally(() => over.abort());
}

/** Compares a task's prompt for an input with the one that a result came from. */
export async function comparePrompt(
  task: AnyTask,
  input: unknown,
  recorded: string,
): Promise<"same" | "changed" | "unsteady"> {
  if ((await digestNow(task, input)) === recorded) return "same";
  return (await isSteady(task, input)) ? "changed" : "unsteady";
}

/** False for a prompt that reads differently each time, of which a comparison says nothing. */
export async function isSteady(task: AnyTask, input: unknown): Promise<boolean> {
  const first = task.definition.promptVaries ? undefined : await digestNow(task, input);
  for (let tries = 0; first && tries < TRIES; tries += 1) {
    if (tries === TRIES - 1) await sleep(CLOCK_TICK_MS);
    if ((await digestNow(task, input)) !== first) return false;
  }
  return first !== undefined;
}

async function digestNow(task: AnyTask, input: unknown): Promise<string | undefined> {
  const prompt = await promptInTime(task, structuredClone(input));
  return prompt && digestOf(prompt);
}
