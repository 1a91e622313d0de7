import { issue } from "../../contract/issue.ts";
import type { Issue } from "../../contract/outcome.ts";
import { MAX_BYTES, MAX_VALUES } from "../../contract/sizes.ts";
import { canonical, isObject, type Json } from "../../support/json.ts";
import { quote } from "../../support/text.ts";
import type { Shape } from "../shape.ts";
import {
  answersIn,
  before,
  type Complete,
  fillsReply,
  hasWords,
  withoutFrames,
  withoutQuotations,
} from "./answers.ts";
import { literalBackslash } from "./backslashes.ts";
import { type Parsed, parseValue } from "./parser.ts";
import { type Scan, scanReply } from "./scan.ts";

export type Reading = {
  /** Every complete value that could be meant as an answer, for the policy to see. */
  candidates: Json[];
} & ({ ok: true; value: Json; recovered: string[] } | { ok: false; error: Issue });

const FENCE_BEFORE = /```[^\n`]*\s*$/;
/**
 * Reads the one answer in a reply, recovering only what syntax alone settles. It never throws.
 * `input` is what the model was given, and may be quoting.
 */
export function readReply(
  text: string,
  shape: Shape,
  finishReason?: string,
  input?: unknown,
): Reading {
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
  const flaw = broken?.issue() ?? complete.find((each) => each.flaw)?.flaw;
  const own =
    flaw || input === undefined ? complete : withoutQuotations(text, scan, complete, input);
  const refuse = (error: Issue): Reading => {
    const truncated = cutOff && error.code === "json_invalid";
    return { ok: false, candidates, error: truncated ? { ...error, ...TRUNCATED } : error };
  };
  const error = flaw ?? disagreement(own);
  if (error) return refuse(error);
  const [answer] = own;
  if (!answer)
    return complete.length > 0 ? refuse(QUOTED) : withoutAnswer(text, scan, shape, cutOff);
  if (cutOff && mayBeUnfinished(text, answer)) return refuse({ ...TRUNCATED, path: "" });
  if (scan.endsInReasoning && hasWords(text.slice(scan.bodyStart, answer.start)))
    return refuse(UNSETTLED);
  const garbled = literalBackslash(text.slice(answer.start, answer.end), answer.value);
  if (garbled) return refuse(garbled);
  return { ok: true, candidates, value: answer.value, recovered: recoveries(text, scan, own) };
}

const QUOTED = issue(
  "quoted",
  "The JSON in the reply also stands in the input, so it may be a quotation. Give your own answer as JSON, with no other text.",
);

const UNSETTLED = issue(
  "ambiguous",
  "The reply goes on reasoning after its value. Give exactly one answer, at the end.",
);

const TRUNCATED = {
  code: "truncated",
  message: "The reply was cut off at the output limit. Make it shorter.",
};

function rejected(code: string, message: string): Reading {
  return { ok: false, candidates: [], error: issue(code, message) };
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
    : /\p{L}/u.test(withoutFrames(text.slice(end)));
}

function withoutAnswer(
  text: string,
  { found, bodyStart, sawReasoning }: Scan,
  { keys, asked }: Shape,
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
  const fields = Array.from(asked ?? keys, (key) => quote(key)).join(", ");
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
