// The templates in a task's turns, and what they read of an input.
import type { Message, Part } from "../contract/messages.ts";
import { isObject } from "../support/json.ts";
import type { TaskDefinition } from "./definition.ts";
import { type GivenMessage, toMessages } from "./messages.ts";
import { type Template, templateOf } from "./template.ts";

export type Turns = Pick<TaskDefinition, "system" | "messages" | "prompt">;

export const writtenTurns = (messages: GivenMessage[]) =>
  messages.length === 0 ? [] : toMessages(messages, "messages");

/** The fields of a part that are templates. Data without a placeholder may be megabytes long. */
export function templateFields(part: Part): [string, string][] {
  return Object.entries(part).filter(
    (field): field is [string, string] =>
      typeof field[1] === "string" && (field[0] === "text" || field[1].includes("{{")),
  );
}

function sourcesOf({ system, messages = [], prompt }: Turns): unknown[] {
  const sourcesIn = ({ content }: Message) =>
    typeof content === "string"
      ? [content]
      : content.flatMap(templateFields).map(([, text]) => text);
  const contents = Array.isArray(messages) ? writtenTurns(messages).flatMap(sourcesIn) : [messages];
  return [system, ...contents, prompt];
}

export function templatesOf(turns: Turns): Template[] {
  return sourcesOf(turns)
    .filter((source) => typeof source === "string")
    .map(templateOf);
}

/** What the turns read of the input, as in `Template`. A function that takes it may read it all. */
function readsOf(turns: Turns): Template["reads"] {
  const takesInput = (source: unknown) => typeof source === "function" && source.length > 0;
  if (!knownReads.has(turns)) {
    const readsAll = sourcesOf(turns).some(takesInput);
    knownReads.set(
      turns,
      readsAll ? [undefined] : templatesOf(turns).flatMap(({ reads }) => reads),
    );
  }
  return knownReads.get(turns)!;
}

const knownReads = new WeakMap<Turns, Template["reads"]>();

export function readsByName(turns: Turns, field: string): boolean {
  return readsOf(turns).some((name) => name?.toLowerCase() === field);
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
