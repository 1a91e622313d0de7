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

async function bestTime(work) {
  let best = Infinity;
  for (let round = 0; round < 3; round += 1) {
    const began = performance.now();
    await work();
    best = Math.min(best, performance.now() - began);
  }
  return best;
}

const rowOf = (name, [small, large]) => [
  name,
  ...[small, large, large / small].map((n) => n.toFixed(1)),
];

const rows = [["input", "100 KB, ms", "1 MB, ms", "ratio"]];
for (const [name, make] of Object.entries(INPUTS)) {
  const times = [];
  for (const bytes of [100_000, 1_000_000]) {
    const reply = make(bytes);
    times.push(await bestTime(() => read({ schema, reply })));
  }
  rows.push(rowOf(name, times));
}
console.log(drawTable(rows));

// The search for quotations, with thousands of values in the reply and none of them in the input.
const judge = defineTask({ name: "judge", model: () => "", prompt: "{{input}}", schema });
const quoting = [["input of the run", "100 KB, 500 values, ms", "1 MB, 5,000 values, ms", "ratio"]];
for (const unit of ['{"a": [0]} ', '{"a":', "{", "{/*", '\\"', "</think>", "word "]) {
  const times = [];
  for (const bytes of [100_000, 1_000_000]) {
    const input = repeated(unit)(bytes);
    const reply = Array.from({ length: bytes / 200 }, (_, n) => `Or {"a": [${n + 1}]}`).join(" ");
    times.push(await bestTime(() => checkReply(judge, reply, { input })));
  }
  quoting.push(rowOf(JSON.stringify(unit), times));
}
console.log(`\n${drawTable(quoting)}`);
