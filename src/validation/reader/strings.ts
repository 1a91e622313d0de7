// Quoted strings as models write them.
import { endOfMatch, matchFrom } from "./match.ts";

/** Each opening quote, with a search for whatever can interrupt the plain text after it. */
const INTERRUPTS: Record<string, RegExp> = {
  '"': /["\\]/g,
  "'": /['\\]/g,
  "“": /[“”\\]/g,
  "‘": /[‘’\\]/g,
};
const CLOSERS: Record<string, string> = { '"': '"', "'": "'", "“": "”", "‘": "’" };
const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
const HEX_ESCAPE = /u[\da-fA-F]{4}|x[\da-fA-F]{2}/y;

export const isQuote = (char: string | undefined) =>
  char === '"' || char === "'" || char === "“" || char === "‘";

const [QUOTE, BACKSLASH, SPACE] = [0x22, 0x5c, 0x20];

/** Where a string in double quotes ends that has nothing to undo or report, as most have not. */
export function endOfPlainString(text: string, start: number): number | undefined {
  if (text.charCodeAt(start) !== QUOTE) return undefined;
  for (let at = start + 1; at < text.length; at += 1) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at + 1;
    if (code === BACKSLASH || code < SPACE) break;
  }
  return undefined;
}

interface QuotedString {
  value: string;
  /** Just past the closing quote, or where reading stopped if `closed` is false. */
  end: number;
  closed: boolean;
  rawControl: boolean;
  /** It has a backslash that is no JSON escape, so its writer was not escaping. */
  strayBackslash: boolean;
  /** It has an escape that reads differently if the writer was not escaping, as in `\frac`. */
  doubtfulEscape: boolean;
}

export function readQuoted(text: string, start: number): QuotedString {
  const opener = text[start]!;
  const interrupts = INTERRUPTS[opener]!;
  const read = {
    value: "",
    end: start + 1,
    closed: false,
    rawControl: false,
    strayBackslash: false,
    doubtfulEscape: false,
  };
  for (;;) {
    const past = endOfMatch(interrupts, text, read.end);
    const at = past === undefined ? text.length : past - 1;
    const plain = text.slice(read.end, at);
    // oxlint-disable-next-line no-control-regex
    read.rawControl ||= /[\0-\x1f]/.test(plain);
    read.value += plain;
    read.end = at;
    if (text[at] !== "\\") break;
    readEscape(text, read, opener);
  }
  read.closed = text[read.end] === CLOSERS[opener];
  if (read.closed) read.end += 1;
  return read;
}

function readEscape(text: string, read: QuotedString, opener: string): void {
  const char = text[read.end + 1] ?? "";
  const hex = matchFrom(HEX_ESCAPE, text, read.end + 1)?.[0];
  let length = 2;
  if (hex && (char === "u" || opener === "'")) {
    read.value += String.fromCharCode(Number.parseInt(hex.slice(1), 16));
    length = hex.length + 1;
  } else if (char === '"' || char === "/" || char === CLOSERS[opener]) {
    read.value += char;
  } else if (char === "\\" || char === "'" || char in CONTROLS) {
    read.value += CONTROLS[char] ?? char;
    read.doubtfulEscape ||= char !== "n" || !isLineBreak(text, read.end);
  } else {
    read.value += "\\";
    read.strayBackslash = true;
    // To Python these are escapes, and to JSON they are not.
    read.doubtfulEscape ||= hex !== undefined || (opener === "'" && /[0-7avU\n]/.test(char));
    length = 1;
  }
  read.end += length;
}

/** Whether a `\n` can begin neither a LaTeX command, as in `\neq`, nor part of a path, as in `dir\n1`. */
function isLineBreak(text: string, at: number): boolean {
  const next = text[at + 2] ?? "";
  if (/[\s\\"*#(-]/.test(next)) return true;
  return /[A-Z\d]/.test(next) && /([\s.)\]]|\\n|\w\w:)$/.test(text.slice(Math.max(at - 3, 0), at));
}
