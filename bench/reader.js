// The reader on real replies, on the tricky cases, and on inputs built to make a parser slow.
// usage: node bench/reader.js REAL_REPLIES.jsonl
import { checkReply, defineTask } from "mendloop";
import { drawTable } from "../dist/analysis/views/table.js";
import { realReplies, scoreReader } from "./support/replies.js";

const task = defineTask({ name: "read", model: () => "", prompt: "-", schemaFrom: "schema" });
const read = ({ schema, reply, finishReason }) =>
  checkReply(task, reply, { input: { schema }, finishReason });

const real = realReplies(process.argv[2]);
const { accepted, misread, tricky } = await scoreReader(read, real);
console.log(
  `Real replies accepted: ${accepted} of ${real.length} (${((100 * accepted) / real.length).toFixed(1)}%)`,
);
console.log(`Tricky cases guessed or misread: ${misread} of ${tricky}\n`);

const repeated = (unit) => (bytes) => unit.repeat(bytes / Buffer.byteLength(unit));
const list = (item) => (bytes) =>
  `{"a": [${Array.from({ length: bytes / 16 }, (_, index) => item(index)).join()}]}`;
const INPUTS = {
  "valid numbers": list(String),
  "wrong items": list(() => '"x"'),
  "unknown keys": (bytes) =>
    `{"a": [], ${Array.from({ length: bytes / 16 }, (_, index) => `"${index}": 1`).join()}}`,
  ...Object.fromEntries(
    [
      "{",
      '{"',
      "[x",
      "['",
      "{“",
      "{/*",
      "{a:x}",
      "[1] ",
      '{"a":[]} ',
      "<think>",
      "[]<think>",
      "</think>",
      "```",
      '```"',
      "```“",
      " ",
    ].map((unit) => [JSON.stringify(unit), repeated(unit)]),
  ),
};
const schema = {
  properties: { a: { items: { type: "integer" }, uniqueItems: true } },
  additionalProperties: false,
};
const rows = [["input", "100 KB, ms", "1 MB, ms", "ratio"]];
for (const [name, make] of Object.entries(INPUTS)) {
  const times = [];
  for (const bytes of [100_000, 1_000_000]) {
    const reply = make(bytes);
    let best = Infinity;
    for (let round = 0; round < 3; round += 1) {
      const began = performance.now();
      await read({ schema, reply });
      best = Math.min(best, performance.now() - began);
    }
    times.push(best);
  }
  rows.push([name, ...[...times, times[1] / times[0]].map((value) => value.toFixed(1))]);
}
console.log(drawTable(rows));
