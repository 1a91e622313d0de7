// Keeping keys out of histories and results.
import type { ModelReply } from "../models/model.ts";
import { keyVariableOf } from "../models/providers.ts";
import { redactDiagnostic, type Secret, secretsWhere, withoutSecrets } from "../support/secrets.ts";
import { isModelSpec, type AnyTask } from "../task/task.ts";

/** Not TOKENIZER_MODEL or SSH_KEY_PATH, whose values a reply may well hold. */
const KEY_VARIABLE = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$/i;

const keysByTask = new WeakMap<AnyTask, Secret[]>();

/** Takes keys out of a diagnostic: an error, or a scheduler's answer. */
export function redact(text: string, task: AnyTask | undefined): string {
  return redactDiagnostic(text, task ? variablesNamedBy(task) : []);
}

/** Takes out only what is certainly a key, for text that must otherwise stay as it is. */
export function withoutKeys(text: string, task: AnyTask): string {
  return withoutSecrets(text, keysOf(task));
}

/**
 * A reply with a marker in place of each key, to be read instead of the reply itself. Reading clips
 * and quotes, after which a key can no longer be recognised. `markers` are those that were put in.
 */
export function hideKeys(
  reply: ModelReply,
  task: AnyTask,
): { reply: ModelReply; markers: string[] } {
  const markers = new Set<string>();
  const hideIn = (text: string) =>
    keysOf(task).reduce((rest, key) => {
      const hidden = withoutSecrets(rest, [key]);
      if (hidden !== rest) markers.add(key.marker);
      return hidden;
    }, text);
  const hide = <Part>(part: Part): Part => {
    if (typeof part === "string") return hideIn(part) as Part;
    if (typeof part !== "object" || part === null || keysOf(task).length === 0) return part;
    const json = JSON.stringify(part);
    const hidden = hideIn(json);
    return hidden === json ? part : (JSON.parse(hidden) as Part);
  };
  const { text, reasoning, toolCalls } = reply;
  const hidden = {
    ...reply,
    text: hide(text),
    reasoning: hide(reasoning),
    toolCalls: toolCalls?.map((call) => ({
      name: hide(call.name),
      arguments: hide(call.arguments),
    })),
  };
  return { reply: hidden, markers: [...markers] };
}

/** A value with a marker in it is not the one that the model gave, so it must not be accepted. */
export function holdsMarker(value: unknown, markers: string[]): boolean {
  return markers.some((marker) => JSON.stringify(value)?.includes(marker));
}

function variablesNamedBy({ definition: { model, scheduler } }: AnyTask): (string | undefined)[] {
  return [
    isModelSpec(model) ? keyVariableOf(model) : undefined,
    typeof scheduler === "object" && "tokenEnv" in scheduler ? scheduler.tokenEnv : undefined,
  ];
}

/** Local servers are given words such as "ollama" or "not-needed" as keys, and those are no secret. */
function keysOf(task: AnyTask): Secret[] {
  const isKey = (name: string, value: string) => {
    const mixed = /\d/.test(value) && /[a-z]/i.test(value);
    if (variablesNamedBy(task).includes(name)) return value.length >= (mixed ? 8 : 12);
    return KEY_VARIABLE.test(name) && mixed && value.length >= 16 && !/^[/~.]|\s/.test(value);
  };
  if (!keysByTask.has(task)) keysByTask.set(task, secretsWhere(isKey));
  return keysByTask.get(task)!;
}
