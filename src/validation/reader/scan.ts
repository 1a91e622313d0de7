// Finds the values in a reply, in one pass, without yet judging which is the answer.

import { issue } from "../../contract/issue.ts";
import { MAX_DEPTH, MAX_VALUES } from "../../contract/sizes.ts";
import { endOfMatch, matchFrom } from "./match.ts";
import { type Broken, type Parsed, parseValue } from "./parser.ts";
import {
  CLOSES_REASONING,
  closerOfReasoningAt,
  endOfWordedReasoning,
  FRAMES_ANSWER,
  OPENS_REASONING,
} from "./reasoning-markers.ts";
import { isQuote, readQuoted } from "./strings.ts";

export type Found = (Parsed | Broken) & { start: number };

export interface Scan {
  found: Found[];
  /** Where the text after any leading reasoning begins. */
  bodyStart: number;
  sawReasoning: boolean;
  /** The reply ends inside reasoning that it never closed. */
  endsInReasoning: boolean;
}

const LANDMARK = new RegExp(
  String.raw`(${OPENS_REASONING})|(${CLOSES_REASONING})|(\`{3,}[ \t]*(?:json5|JSON5|[A-Za-z]*))|[{[]`,
  "g",
);
const BRACKET_OR_QUOTE = /[{}[\]"]|\n[ \t]*```/g;
const ENDS_BLOCK = new RegExp(String.raw`\s*(?:\`{3}|(?:(?:${FRAMES_ANSWER})\s*){0,4}$)`, "y");
const SPACE_AND_FRAMES = new RegExp(
  String.raw`\s*(?:(?!${OPENS_REASONING}|${CLOSES_REASONING})(?:${FRAMES_ANSWER})\s*){0,4}`,
  "y",
);
/** What follows a tag that a sentence only mentions. */
const MID_SENTENCE = /[`'.,)]|" | +[a-z]+\b(?!\s*$)/y;
/** What follows a value that an unescaped quote or a stray bracket closed too early. */
const LEFTOVERS =
  /\s*,?\s*["'][^"'\n]{1,200}["']\s*:|[^{[]{0,500}["']\s*[}\]]|\s*,[^{[\n]{0,200}[}\]]/y;
/** What comes before and after a value that is only a member of something unreadable. */
const MEMBER_BEFORE = /(["']\s*:|[{[][^{}[\]\n]*[,:])\s*$/;
const MEMBER_AFTER = /\s*[,}\]]/y;
const QUOTED_KEY = /["']([^"'\n]{1,100})["']\s*:/g;

export function scanReply(text: string): Scan {
  const bodyStart = endOfWordedReasoning(text) ?? 0;
  const scan: Scan = { found: [], bodyStart, sawReasoning: bodyStart > 0, endsInReasoning: false };
  const absentClosers = new Set<RegExp>();
  let at = scalarAt(text, bodyStart, scan);
  for (let mark; scan.found.length <= MAX_VALUES && (mark = matchFrom(LANDMARK, text, at));) {
    const [token, opens, closes, fence] = mark;
    at = mark.index + token.length;
    if (fence) {
      at = scalarAt(text, at, scan);
    } else if (opens) {
      const closer = closerOfReasoningAt(text, mark.index);
      const end = absentClosers.has(closer) ? undefined : endOfMatch(closer, text, at);
      if (!end) absentClosers.add(closer);
      const beginsLine = /(^|[\n>])\s*$/.test(text.slice(Math.max(mark.index - 20, 0), mark.index));
      if (!end && !beginsLine && matchFrom(MID_SENTENCE, text, at)) continue;
      at = end ?? text.length;
      scan.endsInReasoning = !end;
      scan.sawReasoning = true;
      if (scan.found.length === 0) scan.bodyStart = at;
      at = scalarAt(text, at, scan);
    } else if (closes) {
      if (matchFrom(MID_SENTENCE, text, at)) continue;
      // Chat templates often put the opening tag in the prompt, so all that came before is thought.
      Object.assign(scan, { found: [], bodyStart: at, sawReasoning: true });
      at = scalarAt(text, at, scan);
    } else {
      at = containerAt(text, mark.index, scan);
    }
  }
  return scan;
}

/** A string, number or literal counts only where it fills the reply or a fence. */
function scalarAt(text: string, from: number, scan: Scan): number {
  const start = endOfMatch(SPACE_AND_FRAMES, text, from)!;
  if (!/[-\dtfnTFN"'“]/.test(text[start] ?? "")) return from;
  const read = parseValue(text, start);
  if (read.kind === "parsed" && matchFrom(ENDS_BLOCK, text, read.end)) {
    scan.found.push({ ...read, start });
    return read.end;
  }
  if (read.kind === "parsed" || read.end < text.length || !isQuote(text[start])) return from;
  // A string that was cut off: brackets inside it are only text.
  scan.found.push({ ...read, start });
  return text.length;
}

/** Reads the object or array at `start`, and returns where the search goes on. */
function containerAt(text: string, start: number, scan: Scan): number {
  const read = parseValue(text, start);
  if (read.kind === "parsed") {
    scan.found.push({ ...read, start, flaw: isPiece(text, start, read.end) ? PIECE : read.flaw });
    return read.end;
  }
  if (read.depth > MAX_DEPTH) {
    scan.found.push({ ...read, start });
    return text.length;
  }
  const cutOff = read.end >= text.length;
  const isJson = read.keys.length > 0;
  const isList =
    text[start] === "[" &&
    (read.lastString !== undefined || text.slice(start, read.end).includes(","));
  // What lies inside a broken value is a fragment of it, never an answer.
  if (isJson || (read.depth > 1 && text[start] === "[")) {
    const end = endOfBroken(text, read);
    const laterKeys = Array.from(text.slice(read.end, end).matchAll(QUOTED_KEY), ([, key]) => key!);
    if (isJson || isList || cutOff)
      scan.found.push({ ...read, start, keys: [...read.keys, ...laterKeys] });
    return end;
  }
  if (isList || cutOff) scan.found.push({ ...read, start });
  // A quote in prose opens no string, so look inside what was taken for one.
  return read.lastString === undefined ? Math.max(read.end, start + 1) : read.lastString + 1;
}

const PIECE = issue(
  "json_invalid",
  "The value is only a piece of something larger. Escape quotes inside strings, and check the brackets.",
);

function isPiece(text: string, start: number, end: number): boolean {
  if (!isQuote(text[start - 1]) && matchFrom(LEFTOVERS, text, end)) return true;
  return (
    matchFrom(MEMBER_AFTER, text, end) !== null &&
    MEMBER_BEFORE.test(text.slice(Math.max(start - 100, 0), start))
  );
}

/** Where a broken value's brackets balance, or its fence closes. */
function endOfBroken(text: string, { end, depth }: Broken): number {
  let at = end;
  for (let open = depth, mark; open > 0;) {
    if (!(mark = matchFrom(BRACKET_OR_QUOTE, text, at))) return text.length;
    const [token] = mark;
    if (token.length > 1) return mark.index;
    at = token === '"' ? pastString(text, mark.index) : mark.index + 1;
    if (token !== '"') open += "{[".includes(token) ? 1 : -1;
  }
  return at;
}

/** The quotes of a broken value may be unbalanced, so only one that follows punctuation opens. */
function pastString(text: string, quote: number): number {
  const opens = /[{[,:]\s*$/.test(text.slice(Math.max(quote - 40, 0), quote));
  return opens ? readQuoted(text, quote).end : quote + 1;
}
