import type { Message, Part } from "../contract/messages.ts";
import { UsageError } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { quote } from "../support/text.ts";
import type { TaskDefinition } from "./definition.ts";
import { dottedMember, fieldOf, listIn, wholeFieldIn } from "./fields.ts";
import { toMessages } from "./messages.ts";
import {
  templateFields,
  templatesOf,
  type Turns,
  usesInput,
  writtenTurns,
} from "./prompt-templates.ts";
import { KEEP_BRACES, placeholderFor } from "./template-syntax.ts";
import { templateOf } from "./template.ts";

type Text = NonNullable<TaskDefinition["prompt"]>;

/** The task's own turns for an input: system, then messages, then the prompt. */
export function toPrompt(turns: Turns): (input: unknown) => Promise<Message[]> {
  const { system, messages = [], prompt } = turns;
  if (prompt === undefined && Array.isArray(messages) && messages.length === 0) {
    throw new UsageError("is missing; add prompt or messages");
  }
  const parts = [
    system && turn("system", system),
    chat(messages),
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

function chat(messages: NonNullable<Turns["messages"]>): (input: unknown) => Promise<Message[]> {
  if (typeof messages === "function")
    return async (input) => {
      const given = await messages(input);
      return Array.isArray(given) && given.length === 0 ? [] : toMessages(given, "messages");
    };
  if (typeof messages === "string") {
    const name = wholeFieldIn(messages)!;
    const source = name ? `the input's field "${name}"` : "the input";
    return async (input) => toMessages(listIn(input, name), source);
  }
  const written = writtenTurns(messages);
  return async (input) =>
    written.map(({ role, content }) => ({
      role,
      content:
        typeof content === "string"
          ? templateOf(content).render(input)
          : content.map((part) => filled(part, input)),
    }));
}

function filled(part: Part, input: unknown): Part {
  const fields = templateFields(part).map(([key, template]) => {
    const name = key === "text" ? undefined : wholeFieldIn(template);
    if (name === undefined) return [key, templateOf(template).render(input)];
    // This skips the engine, whose limit on length is meant for text.
    const data = name === "" ? input : fieldOf(input, name);
    if (typeof data === "string" && data !== "") return [key, data];
    throw new UsageError(`${template} must be a data URL or an address, got ${quote(data)}`);
  });
  return { ...part, ...Object.fromEntries(fields) } as Part;
}

/** Single braces are ordinary text, unless they name a field or are the input's only way in. */
function isMeantToBeFilled(name: string, input: unknown, ignoresInput: boolean): boolean {
  if (input === undefined) return false;
  if (ignoresInput && (!isObject(input) || /^input\b/.test(name))) return true;
  return dottedMember(input, name.replace(/^input\./, "")) !== undefined;
}
