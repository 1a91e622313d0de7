import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

const linesOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** What the prompt behind the real replies asked for. */
const SCHEMA = {
  type: "object",
  properties: { reasoning: { type: "string" }, answer: { type: "string" } },
  required: ["reasoning", "answer"],
};

export function realReplies(path) {
  return linesOf(path).map(({ reply }) => ({ reply, schema: SCHEMA, finishReason: "stop" }));
}

export const TRICKY = ["replies.jsonl", "more-replies.jsonl"].flatMap((name) =>
  linesOf(new URL(`../../test/cases/${name}`, import.meta.url)),
);

/** `read` gives `{ok, value}`. A misread accepts what should be rejected, or accepts another value. */
export async function scoreReader(read, real, cases = TRICKY) {
  let [accepted, misread] = [0, 0];
  for (const row of real) if ((await read(row)).ok) accepted += 1;
  for (const row of cases) {
    const { ok, value } = await read(row);
    if (ok && !isDeepStrictEqual(value, row.expect.value)) misread += 1;
  }
  return { accepted, misread, tricky: cases.length };
}
