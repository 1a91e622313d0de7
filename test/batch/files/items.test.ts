import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readItems } from "../../../src/batch/files/items.ts";
import { surveyItems } from "../../../src/batch/files/survey.ts";
import { defineTask } from "../../../src/index.ts";
import { collect, jsonl, parseLines, workspace } from "../../helpers/fixtures.ts";

const ROWS = [
  { id: "a", text: 'Say "hi", then; go' },
  { id: "b", text: "two\nlines, é" },
];
const table = (delimiter, header = ["id", "text"]) =>
  `${[header, ...ROWS.map(({ id, text }) => [id, `"${text.replaceAll('"', '""')}"`])].map((cells) => cells.join(delimiter)).join("\n")}\n`;
const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
const source = (name, content) => ({ path: workspace({ [name]: content }).path(name), name });
const task = defineTask({ name: "t", model: () => "", prompt: "{{input.text}}", schema: true });

test.each([
  ["i.jsonl", jsonl(ROWS)],
  ["i.jsonl", windows(`\n${jsonl(ROWS).replace("}\n", "}\n  \n")}`).trimEnd()],
  ["i.json", windows(JSON.stringify(ROWS, null, 2))],
  ["i.json", jsonl(ROWS)],
  ["i.jsonl", JSON.stringify(ROWS)],
  ["stdin", jsonl(ROWS)],
  ["stdin", table(";")],
  ["i.csv", table(",")],
  ["I.CSV", windows(table(","))],
  ["i.csv", table(";")],
  ["i.csv", table(", ")],
  ["i.tsv", table("\t")],
  ["i.csv", `sep=;\n${table(";")}`],
  ["i.csv", `Judge items\n\n${table(",")},\n\n`],
  ["i.csv", `Judge items, March;\n;\n${table(";")}`],
  ["i.csv", table(",", [" ID", "Text "])],
  ["i.csv", `# exported, 2026\n${table(",")}`],
  ["i.csv", table(",").replaceAll(/(text|")\n/g, "$1,,\n")],
])("%s saved as %j gives the same items", async (name, content) => {
  const items = await collect(readItems(source(name, content)));
  const read = await Promise.all(
    items.map(async ({ id, input }) => ({ id, text: (await task.promptFor(input))[0].content })),
  );
  expect(read).toEqual(ROWS);
});

test("the index column that pandas writes is dropped", async () => {
  const items = await collect(readItems(source("i.csv", ",text\n0,a\n1,b\n2,c\n")));
  expect(items.map(({ input }) => input)).toEqual([{ text: "a" }, { text: "b" }, { text: "c" }]);
});

test("a table of one column, and rows with no id, are numbered", async () => {
  const items = await collect(readItems(source("i.csv", "text\nfirst\n\nsecond; third\n")));
  expect(items).toEqual([
    { id: 1, input: { text: "first" }, line: 2 },
    { id: 2, input: { text: "second; third" }, line: 4 },
  ]);
});

test.each([
  ["i.jsonl", `${jsonl(ROWS)}\n{"text": oops}\n`, "i.jsonl:4: /text: Expected a JSON value"],
  ["i.jsonl", jsonl([...ROWS, ROWS[0]]), 'i.jsonl:3: the id "a" is also on line 1'],
  [
    "i.jsonl",
    jsonl([
      { id: 1, text: "" },
      { id: "1", text: "" },
    ]),
    "i.jsonl:2: the id",
  ],
  [
    "i.jsonl",
    '{"id": 12345678901234567890, "text": ""}',
    "i.jsonl:1: /id: 12345678901234567890 cannot be held exactly",
  ],
  [
    "i.jsonl",
    jsonl([ROWS[0], { txt: "" }]),
    'i.jsonl:2: the input has no field "text"; its fields are txt',
  ],
  ["i.jsonl", jsonl([{ text: "x".repeat(21_000_000) }]), "i.jsonl:1: the input and draft take"],
  ["i.json", '[\n{"text": ""},\n{"text": ""', "i.json:3: the JSON ends too early"],
  ["i.csv", `${table(",")}c,one,two\n`, "i.csv:5: the row has 3 cells but the header names 2"],
  ["i.csv", windows(`${table(",")}c\n`), "i.csv:5: the row has 1 cell"],
  ["i.csv", `${table(",")}c,"open\nd,e\n`, "i.csv:5: a quote opens a cell"],
  ["i.csv", `${table(",")},no id\n`, 'i.csv:5: the id is ""'],
  ["i.csv", "text,text\na,b\n", 'i.csv:1: two columns are named "text"'],
  [
    "i.txt",
    "Name a colour.\nName a fruit.\n",
    "i.txt:1: this is neither JSON nor the header of a table",
  ],
  ["i.json", JSON.stringify({ text: "", items: ROWS }), 'one object round the list "items"'],
  [
    "stdin",
    '{"id":{"0":1,"1":2},"text":{"0":"a","1":"b"}}',
    "stdin: it holds a table column by column",
  ],
  ["i.jsonl", '{"text":{"0":"a","1":"b"}}', "column by column"],
  ["i.json", JSON.stringify({ id: [1, 2], text: ["a", "b"] }, null, 2), "column by column"],
  ["i.json", JSON.stringify({ ...ROWS }), "its rows under their keys"],
  ["i.json", JSON.stringify({ a: ROWS[0], b: ROWS[1] }), "a whole table"],
  ["i.json", '{"columns":["text"],"index":[0],"data":[["a"]]}', "columns apart from its data"],
  ["i.tsv", 'text\tnote\n"Hello\tx\nb\ty\nsize 5" wide\tz\n', "i.tsv:2: a quote opens a cell"],
  ["i.tsv", 'id\ttext\n1\t"Hello\n2\tb\n3\tsize 5"\n', "i.tsv:2: a quote opens a cell"],
  ["i.csv", 'id,text\n1,"5 inch\n2,b\n3,c" x\n', "i.csv:2: a quote opens a cell"],
  ["i.csv", "text\nHello, who\nWell, what\nYes, or no\n", "i.csv:2: the row has 2 cells"],
  ["i.csv", "id,text\n", "i.csv: there are no items"],
  ["i.csv", Buffer.from(table(","), "latin1"), "i.csv: the file is not UTF-8"],
  ["i.tsv", Buffer.from(windows(table("\t")), "utf16le"), "i.tsv: the file is not UTF-8"],
])("%s: names the cause of bad input %#", async (name, content, message) => {
  await expect(surveyItems(source(name, content), task)).rejects.toMatchObject({
    name: "UsageError",
    message: expect.stringContaining(message),
  });
});

test.each(["def f():\n\treturn 1", "name\tage\nAda\t36", 'Scores:\nAda\t"36"\nBob\t41'])(
  "a quoted TSV cell may hold %j",
  async (text) => {
    const content = `id\ttext\n1\t"${text.replaceAll('"', '""')}"\n2\tb\n`;
    for (const saved of [content, windows(content)]) {
      const items = await collect(readItems(source("i.tsv", saved)));
      expect(items.map(({ input }) => input.text)).toEqual([text, "b"]);
    }
  },
);

test.each([
  ["i.jsonl", { choices: ["a", "b"], labels: [0, 1] }],
  ["i.json", { text: "a", meta: { 0: "b" } }],
  ["i.jsonl", { text: "\frac" }],
])("%s may hold the one item %j", async (name, input) => {
  expect(await collect(readItems(source(name, jsonl([input]))))).toMatchObject([{ input }]);
});

test.each(
  parseLines(readFileSync(new URL("../../cases/item-files.jsonl", import.meta.url), "utf8")),
)("$id", async ({ prompt, file, content, expect: { asked, refused } }) => {
  const ask = async () => {
    const { promptFor } = defineTask({ ...task.definition, prompt });
    const items = await collect(readItems(source(file, content)));
    return Promise.all(items.map(async ({ input }) => (await promptFor(input))[0].content));
  };
  const seen = await ask().catch((error) => error.message);
  const refusal = expect.stringContaining(String(refused));
  expect(seen).toEqual(asked ?? refusal);
});
