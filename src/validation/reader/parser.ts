// A tolerant parser for one value. It is written here because every tolerant parser on npm either
// guesses (closing cut-off values, coercing) or cannot report duplicate keys and rounded numbers.

import { issue } from "../../contract/issue.ts";
import type { Issue } from "../../contract/outcome.ts";
import { MAX_DEPTH } from "../../contract/sizes.ts";
import { canonical, type Json, type JsonObject, setOwn } from "../../support/json.ts";
import { clip, quote } from "../../support/text.ts";
import { toPointer } from "../pointer.ts";
import { endOfComment } from "./comments.ts";
import { endOfMatch } from "./match.ts";
import { isRounded } from "./numbers.ts";
import { endOfPlainString, isQuote, readQuoted } from "./strings.ts";

export interface Parsed {
  kind: "parsed";
  value: Json;
  end: number;
  recovered: Set<string>;
  /** Why the value, though complete, cannot be trusted. */
  flaw?: Issue;
}

export interface Broken {
  kind: "broken";
  /** Where reading stopped, and how many brackets were open there. */
  end: number;
  depth: number;
  /** Every key read before that, at any depth. */
  keys: string[];
  /** Where the last string began. */
  lastString?: number;
  issue: () => Issue;
}

const SPACE = /[\s\u200b]*/y;

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORD = /[+-]?[\p{L}_$][\p{L}\d_$]*/uy;
const LITERALS = new Map<string, Json>([
  ["true", true],
  ["false", false],
  ["null", null],
]);
const PYTHON_LITERALS = new Map<string, Json>([
  ["True", true],
  ["False", false],
  ["None", null],
]);
const NON_FINITE = /^[+-]?(nan|inf|infinity)$/i;

/** Returned instead of thrown: prose is full of brackets, and exceptions are slow. */
const FAILED = Symbol("failed");
type Read<T> = T | typeof FAILED;

/** Of two values for one key, `keep` says which the flawed result holds. */
export function parseValue(
  text: string,
  start: number,
  keep: "first" | "last" = "first",
): Parsed | Broken {
  return new Parser(text, start, keep).parse();
}

class Parser {
  private readonly text: string;
  private readonly keep: "first" | "last";
  private readonly path: (string | number)[] = [];
  private readonly keys = new Set<string>();
  private readonly recovered = new Set<string>();
  private at: number;
  private depth = 0;
  private expected = "";
  private lastString?: number;
  private flaw?: Issue;
  private strayAt?: string;
  private doubtful = false;

  constructor(text: string, start: number, keep: "first" | "last") {
    this.text = text;
    this.at = start;
    this.keep = keep;
  }

  parse(): Parsed | Broken {
    const value = this.value();
    const { at: end, depth, keys, lastString, recovered } = this;
    if (value === FAILED)
      return { kind: "broken", end, depth, keys: [...keys], lastString, issue: () => this.issue() };
    if (this.strayAt !== undefined && this.doubtful) {
      const message =
        "Some backslashes are not escaped, so \\n, \\t, \\f or \\\\ could mean two things. " +
        "Write every literal backslash as \\\\.";
      this.flaw ??= { code: "escape_ambiguous", message, path: this.strayAt };
    }
    return { kind: "parsed", value, end, recovered, flaw: this.flaw };
  }

  private issue(): Issue {
    const path = toPointer(this.path);
    if (this.depth > MAX_DEPTH) {
      return issue("too_deep", `The value nests more than ${MAX_DEPTH} levels deep.`);
    }
    if (this.at >= this.text.length) {
      return issue("truncated", "The reply ends before the JSON value does.", path);
    }
    const before = this.text.slice(Math.max(this.at - 30, 0), this.at);
    const found = this.text.slice(this.at, this.at + 30);
    const message = `Expected ${this.expected} after ${quote(before)}, but found ${quote(found)}.`;
    return issue("json_invalid", message, path);
  }

  private value(): Read<Json> {
    const char = this.peek();
    if (char === "{") return this.object();
    if (char === "[") return this.array();
    if (isQuote(char)) return this.string();
    const literal = this.match(NUMBER);
    return literal ? this.number(literal) : this.word();
  }

  private object(): Read<JsonObject> {
    const object: JsonObject = {};
    return this.members("}", object, () => {
      const key = this.key();
      if (key === FAILED) return FAILED;
      this.keys.add(key);
      this.path.push(key);
      const value = this.value();
      if (value === FAILED) return FAILED;
      if (!Object.hasOwn(object, key) || this.replaces(object[key]!, value))
        setOwn(object, key, value);
      return this.path.pop();
    });
  }

  private array(): Read<Json[]> {
    const array: Json[] = [];
    return this.members("]", array, () => {
      this.path.push(array.length);
      const value = this.value();
      if (value === FAILED) return FAILED;
      array.push(value);
      return this.path.pop();
    });
  }

  private members<T>(closer: string, whole: T, member: () => unknown): Read<T> {
    this.at += 1;
    if (++this.depth > MAX_DEPTH) return FAILED;
    while (this.peek() !== closer) {
      if (member() === FAILED) return FAILED;
      if (this.peek() === closer) break;
      if (this.peek() !== ",")
        return this.fail(
          `"," or "${closer}" (is a quote or a comma missing, or a quote unescaped?)`,
        );
      this.at += 1;
      if (this.peek() === closer) this.recovered.add("trailing_comma");
    }
    this.at += 1;
    this.depth -= 1;
    return whole;
  }

  private key(): Read<string> {
    const quoted = isQuote(this.peek());
    const key = quoted ? this.string() : this.match(WORD) || this.fail("a key in double quotes");
    if (key === FAILED) return FAILED;
    if (this.peek() !== ":") return this.fail('":"');
    if (!quoted) this.recovered.add("unquoted_key");
    this.at += 1;
    return key;
  }

  private replaces(first: Json, second: Json): boolean {
    if (this.flaw === undefined && canonical(first) !== canonical(second)) {
      this.addFlaw(
        "duplicate_key",
        `This key appears twice, as ${quote(first)} and ${quote(second)}. Give it once.`,
      );
    }
    this.recovered.add("repeated_key");
    return this.keep === "last";
  }

  private string(): Read<string> {
    const opener = this.text[this.at];
    this.lastString = this.at;
    const end = endOfPlainString(this.text, this.at);
    if (end !== undefined) {
      this.at = end;
      return this.text.slice(this.lastString + 1, end - 1);
    }
    const read = readQuoted(this.text, this.at);
    this.at = read.end;
    if (!read.closed) return this.fail("a closing quote");
    if (opener !== '"') this.recovered.add(opener === "'" ? "single_quotes" : "curly_quotes");
    if (read.rawControl) this.recovered.add("raw_control");
    if (read.strayBackslash) {
      this.recovered.add("literal_backslash");
      this.strayAt ??= toPointer(this.path);
    }
    this.doubtful ||= read.doubtfulEscape;
    return read.value;
  }

  private number(literal: string): number {
    const number = Number(literal);
    if (isRounded(literal, number)) {
      this.addFlaw(
        "number_inexact",
        `${clip(literal, 40)} cannot be held exactly. Whole numbers must lie within ±${Number.MAX_SAFE_INTEGER}.`,
      );
    }
    return number;
  }

  private word(): Read<Json> {
    const word = this.match(WORD);
    if (LITERALS.has(word)) return LITERALS.get(word)!;
    if (PYTHON_LITERALS.has(word)) {
      this.recovered.add("python_literal");
      return PYTHON_LITERALS.get(word)!;
    }
    if (NON_FINITE.test(word)) {
      this.addFlaw("number_not_finite", `${word} is not a JSON number.`);
      return Number.NaN;
    }
    if (this.at < this.text.length) this.at -= word.length;
    return this.fail("a JSON value");
  }

  /** The next character that is neither space nor comment. */
  private peek(): string | undefined {
    for (;;) {
      let char = this.text[this.at];
      if (char !== undefined && (char <= " " || char > "~")) {
        this.match(SPACE);
        char = this.text[this.at];
      }
      if (this.depth === 0 || (char !== "/" && char !== "#")) return char;
      const end = endOfComment(this.text, this.at);
      if (end === this.at) return char;
      this.at = end;
      this.recovered.add("comment");
    }
  }

  private match(pattern: RegExp): string {
    const start = this.at;
    this.at = endOfMatch(pattern, this.text, start) ?? start;
    return this.text.slice(start, this.at);
  }

  private addFlaw(code: string, message: string): void {
    this.flaw ??= { code, message, path: toPointer(this.path) };
  }

  private fail(expected: string): typeof FAILED {
    this.expected = expected;
    return FAILED;
  }
}
