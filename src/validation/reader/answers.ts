// Which of the values in a reply are meant as answers.

import { MAX_DEPTH } from "../../contract/sizes.ts";
import { isObject, type Json } from "../../support/json.ts";
import type { Shape } from "../shape.ts";
import type { Parsed } from "./parser.ts";
import { followsReasoningIn, quotationsAmong } from "./quotations.ts";
import { FRAMES_ANSWER } from "./reasoning-markers.ts";
import type { Found, Scan } from "./scan.ts";

export type Complete = Parsed & { start: number };

const FRAME = new RegExp(FRAMES_ANSWER, "g");
const FENCE = /```[ \t]*[\w+-]{0,20}/g;

export const withoutFrames = (text: string) => text.replaceAll(FRAME, "");
const isOnlyFence = (text: string) => /^(```[^\n`]*)?$/.test(withoutFrames(text).trim());
export const hasWords = (text: string) =>
  /[\p{L}\p{N}\p{S}]/u.test(withoutFrames(text).replaceAll(FENCE, ""));

/** What looks like an answer; failing that, whatever value is all that the reply holds. */
export function answersIn(text: string, { found, bodyStart }: Scan, shape: Shape): Found[] {
  const fitting = found.filter((each) => fits(text, each, shape));
  const answers = fitting.filter((each) => !isCitation(text, each));
  // Beside a list of numbers, `[1]` may be a citation or a second answer.
  const numeric = answers.some(
    (each) => each.kind === "parsed" && typeof [each.value].flat()[0] === "number",
  );
  if (answers.length > 0) return numeric ? fitting : answers;
  const alone = found.filter((each) => isFenced(text, each) || fillsReply(text, bodyStart, each));
  return alone.length === 1 ? alone : [];
}

/** A value amid prose that also stands in the input is a quotation. Alone, it is an answer. */
export function withoutQuotations(
  text: string,
  scan: Scan,
  answers: Complete[],
  input: unknown,
): Complete[] {
  const [first, last] = [answers[0], answers.at(-1)];
  if (!first || !last) return answers;
  const gaps = answers.map(({ start }, index) =>
    text.slice(answers[index - 1]?.end ?? scan.bodyStart, start),
  );
  const ending = text.slice(last.end);
  if (![...gaps, ending].some(hasWords)) {
    // What seemed to end the model's reasoning may be part of the quotation, and the rest its prose.
    return scan.bodyStart > 0 && followsReasoningIn(input, last.value) ? [] : answers;
  }
  const quotations = quotationsAmong(
    answers.map(({ value }) => value),
    input,
  );
  const own = answers.filter(({ value }) => !quotations.has(value));
  // The model's verdict may happen to stand in the input too, so a quotation is passed over only
  // where words introduce it, and the reply then ends by giving another value.
  const endsWithOwn = own.at(-1) === last && !hasWords(ending) && /[:\n]/.test(gaps.at(-1)!);
  return own.length === 0 || (hasWords(gaps[0]!) && endsWithOwn) ? own : answers;
}

function fits(text: string, found: Found, shape: Shape): boolean {
  const opener = text[found.start];
  if (found.kind === "broken") {
    if (found.depth > MAX_DEPTH || found.keys.some((key) => shape.keys.has(key))) return true;
    // Whatever was being written when the reply ended might have been the real answer.
    if (found.end >= text.length && (opener !== "[" || found.keys.length > 0)) return true;
    return opener === "["
      ? shape.array
      : opener === "{"
        ? shape.object && shape.keys.size === 0
        : false;
  }
  const usesKeys = (value: Json) =>
    isObject(value) && Object.keys(value).some((key) => shape.keys.has(key));
  const { value } = found;
  if (Array.isArray(value)) return shape.array || value.some(usesKeys);
  if (!isObject(value)) return shape.scalar;
  return (
    usesKeys(value) || (shape.object && shape.keys.size === 0 && Object.keys(value).length > 0)
  );
}

export const before = (text: string, { start }: Found) =>
  text.slice(Math.max(start - 200, 0), start);

/** Brackets that belong to a sentence: `see [1]`, or `data[i]`. */
function isCitation(text: string, found: Found): boolean {
  const written = text.slice(found.start, Math.min(found.end, found.start + 12));
  if (written.startsWith("[") && /[\w)]$/.test(before(text, found)) && !isFenced(text, found))
    return true;
  if (!/^\[\s?\d{0,4}\]$/.test(written)) return false;
  const ownLine = /^[ \t\r`.]*(\n|$)/.test(text.slice(found.end, found.end + 200));
  return !ownLine || !/(^|[\n:`>])\s*$/.test(before(text, found));
}

function isFenced(text: string, found: Found): boolean {
  const closes =
    found.kind === "broken" || /^\s*(```|$)/.test(text.slice(found.end, found.end + 200));
  return closes && /```[ \t]*(json\w?)?\s*$/i.test(before(text, found));
}

export function fillsReply(text: string, bodyStart: number, found: Found): boolean {
  if (found.start - bodyStart > 200 || !isOnlyFence(text.slice(bodyStart, found.start)))
    return false;
  return found.kind === "broken" || isOnlyFence(text.slice(found.end));
}
