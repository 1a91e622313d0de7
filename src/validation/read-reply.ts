import { issue } from "../contract/issue.ts";
import type { Issue } from "../contract/outcome.ts";
import { MAX_BYTES, MAX_DEPTH, MAX_VALUES } from "../contract/sizes.ts";
import { canonical, isObject, type Json } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { type Parsed, parseValue } from "./parser.ts";
import { type Found, type Scan, scanReply } from "./scan.ts";
import type { Shape } from "./shape.ts";

export type Reading = {
  /** Every complete value that could be meant as an answer, for the policy to see. */
  candidates: Json[];
} & ({ ok: true; value: Json; recovered: string[] } | { ok: false; error: Issue });

type Complete = Parsed & { start: number };

const FENCE_BEFORE = /```[^\n`]*\s*$/;
const ONLY_FENCES = /^\s*(```[^\n`]*\s*)?$/;

/** Reads the one answer in a reply, recovering only what syntax alone settles. It never throws. */
export function readReply(text: string, shape: Shape, finishReason?: string): Reading {
  if (Buffer.byteLength(text) > MAX_BYTES) {
    return rejected("too_large", "The reply is over the limit of 1 MB.");
  }
  const scan = scanReply(text);
  if (scan.found.length > MAX_VALUES) {
    return rejected(
      "too_large",
      `The reply holds over ${MAX_VALUES} separate values. Give exactly one.`,
    );
  }
  const answers = answersIn(text, scan, shape);
  const complete = answers.filter((each) => each.kind === "parsed");
  const candidates = complete.flatMap((each) => readingsOf(text, each));
  const cutOff = finishReason === "length";

  const broken = answers.findLast((each) => each.kind === "broken");
  const error =
    broken?.issue() ?? complete.find((each) => each.flaw)?.flaw ?? disagreement(complete);
  if (error) {
    const truncated = cutOff && error.code === "json_invalid";
    return { ok: false, candidates, error: truncated ? { ...error, ...TRUNCATED } : error };
  }
  const [answer] = complete;
  if (!answer) return withoutAnswer(text, scan, shape, cutOff);
  if (cutOff && mayBeUnfinished(text, answer)) {
    return { ok: false, candidates, error: { ...TRUNCATED, path: "" } };
  }
  return { ok: true, candidates, value: answer.value, recovered: recoveries(text, scan, complete) };
}

const TRUNCATED = {
  code: "truncated",
  message: "The reply was cut off at the output limit. Make it shorter.",
};

function rejected(code: string, message: string): Reading {
  return { ok: false, candidates: [], error: issue(code, message) };
}

/** What looks like an answer; failing that, whatever value is all that the reply holds. */
function answersIn(text: string, { found, bodyStart }: Scan, shape: Shape): Found[] {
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

const before = (text: string, { start }: Found) => text.slice(Math.max(start - 200, 0), start);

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

function fillsReply(text: string, bodyStart: number, found: Found): boolean {
  if (found.start - bodyStart > 200 || !ONLY_FENCES.test(text.slice(bodyStart, found.start)))
    return false;
  return found.kind === "broken" || ONLY_FENCES.test(text.slice(found.end));
}

/** A key given twice can be read two ways, and the policy must see both. */
function readingsOf(text: string, { value, start, recovered }: Complete): Json[] {
  if (!recovered.has("repeated_key")) return [value];
  return [value, (parseValue(text, start, "last") as Parsed).value];
}

function disagreement([first, ...rest]: Complete[]): Issue | undefined {
  if (!first || rest.length === 0) return undefined;
  const wanted = canonical(first.value);
  const other = rest.find(({ value }) => canonical(value) !== wanted);
  if (!other) return undefined;
  const message = `The reply holds different answers, ${quote(first.value)} and ${quote(other.value)}. Give exactly one.`;
  return issue("ambiguous", message);
}

/** In a reply that was cut off, a last number may lack digits, and more words may be a retraction. */
function mayBeUnfinished(text: string, { value, end }: Complete): boolean {
  return typeof value === "number" && end === text.length
    ? true
    : /\p{L}/u.test(text.slice(end).replaceAll(/<\|\w+\|>/g, ""));
}

function withoutAnswer(
  text: string,
  { found, bodyStart, sawReasoning }: Scan,
  { keys }: Shape,
  cutOff: boolean,
): Reading {
  if (text.trim() === "") return rejected("empty", "The reply is empty.");
  if (cutOff) return rejected(TRUNCATED.code, TRUNCATED.message);
  if (sawReasoning && text.slice(bodyStart).trim() === "") {
    return rejected("empty", "The reply holds reasoning but no answer after it.");
  }
  const strays = found.some((each) => each.kind === "parsed" && isObject(each.value));
  const problem = strays
    ? "No object in the reply uses the schema's fields."
    : "The reply holds no JSON answer.";
  const fields = Array.from(keys, (key) => quote(key)).join(", ");
  return rejected(
    "json_invalid",
    problem + (fields && ` Expected an object with the fields ${fields}.`),
  );
}

function recoveries(
  text: string,
  { bodyStart, sawReasoning }: Scan,
  answers: Complete[],
): string[] {
  const answer = answers[0]!;
  return [
    ...(sawReasoning ? ["think_block"] : []),
    ...(FENCE_BEFORE.test(before(text, answer)) ? ["fence"] : []),
    ...(answers.length > 1
      ? ["repeated_answer"]
      : fillsReply(text, bodyStart, answer)
        ? []
        : ["prose"]),
    ...answer.recovered,
  ];
}
