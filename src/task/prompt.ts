import type { Message } from "../models/model.ts";
import { UsageError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { quote } from "../support/text.ts";
import type { TaskDefinition } from "./definition.ts";
import { dottedMember } from "./fields.ts";
import { KEEP_BRACES, placeholderFor } from "./template-syntax.ts";
import { type Template, templateOf } from "./template.ts";

type Text = NonNullable<TaskDefinition["prompt"]>;
type Turns = Pick<TaskDefinition, "system" | "messages" | "prompt">;

/** The task's own turns for an input: system, then messages, then the prompt. */
export function toPrompt(turns: Turns): (input: unknown) => Promise<Message[]> {
  const { system, messages = [], prompt } = turns;
  if (prompt === undefined && Array.isArray(messages) && messages.length === 0) {
    throw new UsageError("is missing; add prompt or messages");
  }
  const parts = [
    system && turn("system", system),
    ...(Array.isArray(messages)
      ? messages.map(({ role, content }) => turn(role, content as string))
      : [messages]),
    prompt && turn("user", prompt),
  ].filter((part) => typeof part === "function");
  const singleBraced = templatesOf(turns).flatMap((template) => template.singleBraced);
  const ignoresInput = !usesInput(turns);
  return async (input) => {
    const unfilled = singleBraced.find((name) => isMeantToBeFilled(name, input, ignoresInput));
    if (unfilled) {
      const placeholder = placeholderFor(isObject(input) ? unfilled : "input");
      throw new UsageError(
        `{${unfilled}} in the prompt would not be filled; write ${placeholder}, ${KEEP_BRACES}`,
      );
    }
    return (await Promise.all(parts.map(async (part) => part(input)))).flat();
  };
}

function turn(role: Message["role"], text: Text): (input: unknown) => Promise<Message[]> {
  const template = typeof text === "string" ? templateOf(text) : { render: text };
  return async (input) => {
    const content: unknown = await template.render(input);
    if (typeof content !== "string")
      throw new UsageError(`the prompt must be text, got ${quote(content)}`);
    return [{ role, content }];
  };
}

/** Single braces are ordinary text, unless they name a field or are the input's only way in. */
function isMeantToBeFilled(name: string, input: unknown, ignoresInput: boolean): boolean {
  if (input === undefined) return false;
  if (ignoresInput && (!isObject(input) || /^input\b/.test(name))) return true;
  return dottedMember(input, name.replace(/^input\./, "")) !== undefined;
}

function sourcesOf({ system, messages = [], prompt }: Turns): unknown[] {
  const contents = Array.isArray(messages) ? messages.map(({ content }) => content) : [messages];
  return [system, ...contents, prompt];
}

function templatesOf(turns: Turns): Template[] {
  return sourcesOf(turns)
    .filter((source) => typeof source === "string")
    .map(templateOf);
}

/** What the turns read of the input, as in `Template`. A function that takes it may read it all. */
function readsOf(turns: Turns): Template["reads"] {
  const takesInput = (source: unknown) => typeof source === "function" && source.length > 0;
  if (sourcesOf(turns).some(takesInput)) return [undefined];
  return templatesOf(turns).flatMap(({ reads }) => reads);
}

export function usesInput(turns: Turns): boolean {
  return readsOf(turns).length > 0;
}

/**
 * The input without the fields that the model cannot be quoting: its schema, and those that the
 * templates leave out, such as the expected answer.
 */
export function quotableInput(definition: TaskDefinition, input: unknown): unknown {
  if (!isObject(input)) return input;
  const reads = readsOf(definition);
  const namesFields = reads.length > 0 && !reads.includes(undefined);
  const leadsInto = (key: string) => (name: string | undefined) =>
    `${name}.`.toLowerCase().startsWith(`${key}.`.toLowerCase());
  const isQuotable = ([key]: [string, unknown]) =>
    namesFields ? reads.some(leadsInto(key)) : key !== definition.schemaFrom;
  return Object.fromEntries(Object.entries(input).filter(isQuotable));
}
