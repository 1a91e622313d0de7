import type { Message } from "../models/model.ts";
import { UsageError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { clip, quote } from "../support/text.ts";
import { memberOf } from "../validation/pointer.ts";
import type { TaskDefinition } from "./definition.ts";

type Text = NonNullable<TaskDefinition["prompt"]>;

/** The task's own turns for an input: system, then messages, then the prompt. */
export function toPrompt({
  system,
  messages = [],
  prompt,
}: TaskDefinition): (input: unknown) => Promise<Message[]> {
  if (prompt === undefined && Array.isArray(messages) && messages.length === 0) {
    throw new UsageError("is missing; add prompt or messages");
  }
  const parts = [
    system && turn("system", system),
    ...(Array.isArray(messages)
      ? messages.map(({ role, content }) => turn(role, content))
      : [messages]),
    prompt && turn("user", prompt),
  ].filter((part) => typeof part === "function");
  return async (input) => (await Promise.all(parts.map(async (part) => part(input)))).flat();
}

function turn(role: Message["role"], text: Text): (input: unknown) => Promise<Message[]> {
  const render = typeof text === "string" ? template(text) : text;
  return async (input) => {
    const content: unknown = await render(input);
    if (typeof content !== "string")
      throw new UsageError(`the prompt must be text, got ${quote(content)}`);
    return [{ role, content }];
  };
}

/**
 * Fills `{{input}}` and `{{input.field}}`. Other double braces, as in a JSON example, stay as they
 * are, and so does anything inside the input.
 */
function template(text: string): (input: unknown) => string {
  const stray = /\{\{\s*((?!input\b)[a-z_][\w.]*)\s*\}\}/i.exec(text)?.[1];
  if (stray) throw new UsageError(`{{${stray}}} names nothing; write {{input.${stray}}}`);
  return (input) =>
    text.replaceAll(/\{\{\s*input(?:\.([^{}]+?))?\s*\}\}/g, (_whole, name?: string) => {
      const value = name === undefined ? (input ?? "") : fieldOf(input, name);
      return typeof value === "string" ? value : JSON.stringify(value);
    });
}

export function usesWholeInput({ system, messages, prompt }: TaskDefinition): boolean {
  return /\{\{\s*input\s*\}\}/.test(JSON.stringify([system, messages, prompt]));
}

/** A field by its dotted name. Spreadsheets change the case of headers, so that is forgiven. */
export function fieldOf(input: unknown, name: string): unknown {
  const value = looseMember(input, name) ?? name.split(".").reduce(looseMember, input);
  if (value !== undefined) return value;
  const has = isObject(input)
    ? `its fields are ${clip(Object.keys(input).join(", "), 200)}`
    : `it is ${quote(input)}`;
  throw new UsageError(`the input has no field "${name}"; ${has}`);
}

export function looseMember(value: unknown, key: string): unknown {
  const exact = memberOf(value, key);
  if (exact !== undefined || !isObject(value)) return exact;
  const alike = Object.keys(value).filter((each) => each.toLowerCase() === key.toLowerCase());
  return alike.length === 1 ? value[alike[0]!] : undefined;
}
