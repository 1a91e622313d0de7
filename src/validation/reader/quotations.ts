// Finds which of a reply's values also stand in the run's input, however either is spelt.

import { canonical, isCompound, type Json } from "../../support/json.ts";
import { parseValue } from "./parser.ts";
import { CLOSES_ANY_REASONING } from "./reasoning-markers.ts";

/** JSON may stand in a string, in JSON that itself stands in a string, and so on. */
const MAX_ESCAPE_LEVELS = 3;
/** How many times over a text may be parsed, which is about how deep its values may nest. */
const MAX_PASSES = 8;
const MIN_ALLOWANCE_CHARS = 200_000;

const ESCAPE = /\\(?:["\\/nrt]|u[\da-fA-F]{4})/g;
const STRING_START = /(?<!\\)["'“‘]/;
const LITERAL_START = /(?<![\w.])(?:-?\d|[tT]rue|[fF]alse|null|None)/;
const REASONING_END = new RegExp(`(?:${CLOSES_ANY_REASONING})`, "i");

/** Equal for values that differ only in spacing and in the order of their keys. */
const likenessOf = (value: Json) => canonical(value).replaceAll(/\\[nrt]|\s/g, "");

/** Those of `values` that `input` holds at any depth, as values or as text. */
export function quotationsAmong(values: Json[], input: unknown): Set<Json> {
  const starts = new RegExp([...new Set(values.map(startPatternOf))].join("|"), "g");
  const likenesses = values.map(likenessOf);
  const unseen = new Set(likenesses);
  for (const text of textsOf(input)) {
    let allowance = MIN_ALLOWANCE_CHARS + MAX_PASSES * text.length;
    // Every start is tried, so that nothing round a value, such as a comment, can hide it.
    for (const { index } of text.matchAll(starts)) {
      const read = parseValue(text, index);
      if (read.kind === "parsed") unseen.delete(likenessOf(read.value));
      allowance -= read.end - index;
      // An input too tangled to search might hold any of them.
      if (unseen.size === 0 || allowance < 0) return new Set(values);
    }
  }
  return new Set(values.filter((_value, index) => !unseen.has(likenesses[index]!)));
}

/** Whether the input holds `value` after the end of some reasoning, as a graded reply would. */
export function followsReasoningIn(input: unknown, value: Json): boolean {
  const [, ...after] = (textsOf(input).at(-1) ?? "").split(REASONING_END);
  if (after.length === 0) return false;
  // A long text holds most short scalars somewhere, so only one that comes at once counts.
  const searched = isCompound(value) ? input : after.map(firstWordOrString).join("\n");
  return quotationsAmong([value], searched).size > 0;
}

const firstWordOrString = (text: string) =>
  /^(?:\s|```\w*|<[^<>]{1,40}>)*("[^"]*"|'[^']*'|\S*)/.exec(text)![1];

function startPatternOf(value: Json): string {
  if (typeof value === "string") return STRING_START.source;
  if (!isCompound(value)) return LITERAL_START.source;
  return Array.isArray(value) ? "\\[" : "\\{";
}

/** The input as text, and then with one more level of escapes undone each time. */
function textsOf(input: unknown): string[] {
  const texts = [JSON.stringify(input) ?? ""];
  while (texts.length <= MAX_ESCAPE_LEVELS) {
    const last = texts.at(-1)!;
    const unescaped = last.replaceAll(ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string);
    if (unescaped === last) break;
    texts.push(unescaped);
  }
  return texts;
}
