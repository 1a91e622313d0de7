// Keeping keys out of histories and results.
import type { ModelReply } from "../contract/messages.ts";
import { redactDiagnostic, type Secret, secretsWhere, withoutSecrets } from "../support/secrets.ts";
import type { AnyTask } from "../task/task.ts";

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

/** The reply with a marker in place of each key, or the very same reply if it holds none. */
export function replyWithoutKeys<Reply extends ModelReply>(reply: Reply, task: AnyTask): Reply {
  if (keysOf(task).length === 0) return reply;
  let found = false;
  const hide = <Part>(part: Part): Part => {
    const text = typeof part === "string" ? part : (JSON.stringify(part) ?? "");
    const hidden = withoutKeys(text, task);
    if (hidden === text) return part;
    found = true;
    return (typeof part === "string" ? hidden : JSON.parse(hidden)) as Part;
  };
  const hidden = {
    ...reply,
    text: hide(reply.text),
    reasoning: hide(reply.reasoning),
    toolCalls: reply.toolCalls?.map((call) => ({
      ...call,
      name: hide(call.name),
      arguments: hide(call.arguments),
    })),
  };
  return found ? hidden : reply;
}

function variablesNamedBy({ definition: { scheduler }, models }: AnyTask): (string | undefined)[] {
  return [
    ...models.flatMap(({ keyVariables }) => keyVariables),
    typeof scheduler === "object" && "tokenEnv" in scheduler ? scheduler.tokenEnv : undefined,
  ];
}

function keysOf(task: AnyTask): Secret[] {
  if (!keysByTask.has(task)) keysByTask.set(task, findKeys(variablesNamedBy(task)));
  return keysByTask.get(task)!;
}

/** Local servers are given words such as "ollama" or "not-needed" as keys, and those are no secret. */
function findKeys(named: (string | undefined)[]): Secret[] {
  return secretsWhere(
    (name) => named.includes(name) || KEY_VARIABLE.test(name),
    (name, value) => {
      const mixed = /\d/.test(value) && /[a-z]/i.test(value);
      if (named.includes(name)) return value.length >= (mixed ? 8 : 12);
      return mixed && value.length >= 16 && !/^[/~.]|\s/.test(value);
    },
  );
}
