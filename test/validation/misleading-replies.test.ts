import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkReply, defineTask } from "../../src/index.ts";
import { parseLines } from "../helpers/fixtures.ts";

const taskWith = (fields) =>
  defineTask({ name: "read", model: () => "", prompt: "{{input}}", ...fields });
const resultOf = (checked) =>
  checked.ok ? { value: checked.value } : { code: checked.error.code };

test.each(
  parseLines(readFileSync(new URL("../cases/misleading-replies.jsonl", import.meta.url), "utf8")),
)("$id", async ({ schema, input, reply, expect: wanted }) => {
  expect(resultOf(await checkReply(taskWith({ schema }), reply, { input }))).toEqual(wanted);
});

const schema = { properties: { score: { type: "integer" } } };

test("a field that the model was never shown is not being quoted", async () => {
  const task = taskWith({ schema, prompt: "Grade {{input.answer.text}}" });
  const input = { Answer: { text: '{"score": 9}' }, expected: { score: 1 } };
  const read = async (score) =>
    resultOf(await checkReply(task, `So: {"score": ${score}}`, { input }));
  expect([await read(1), await read(9)]).toEqual([{ value: { score: 1 } }, { code: "quoted" }]);
});

test("nor is the schema that an input carries", async () => {
  const input = { schema: { enum: ["pass", "fail"] } };
  const checked = await checkReply(taskWith({ schemaFrom: "schema" }), 'So:\n```\n"pass"\n```', {
    input,
  });
  expect(resultOf(checked)).toEqual({ value: "pass" });
});

test("an input too tangled to search makes a value amid prose earn a repair", async () => {
  const read = async (reply) =>
    resultOf(await checkReply(taskWith({ schema }), reply, { input: "{/*".repeat(100_000) }));
  expect([await read('So: {"score": 1}'), await read('{"score": 1}')]).toEqual([
    { code: "quoted" },
    { value: { score: 1 } },
  ]);
});

test("feedback names the place of a LaTeX command and of a wrapper", async () => {
  const task = taskWith({ schema: { items: schema } });
  expect(
    (await checkReply(task, String.raw`[{"score": 1, "why": "2 \times 3"}]`)).error,
  ).toMatchObject({
    path: "/0/why",
    message: expect.stringContaining(String.raw`as in \\times`),
  });
  expect((await checkReply(task, '[{}, {"item": {"score": 1}}]')).error).toMatchObject({
    path: "/1",
    message: expect.stringContaining('inside "item"'),
  });
});

const { raw } = String;
const readText = async (text) =>
  resultOf(await checkReply(taskWith({ schema: { type: "object" } }), `{"v": "${text}"}`));

test.each([
  raw`\fint_0^1 f`,
  raw`\bs`,
  raw`a \rightsquigarrow b`,
  raw`\textcircled{1}`,
  raw`\\(\nu\\)`,
  raw`C:\temp\new`,
  raw`D:\reports`,
  raw`c:\tools\node.exe`,
  raw`.\tests\run.bat`,
  raw`%APPDATA%\npm`,
  raw`Open C:\notes.txt first`,
  raw`It is in C:\temp now`,
  raw`Copy E:\repos\tool\readme to it`,
])("%s earns a repair", async (text) => {
  expect(await readText(text)).toEqual({ code: "escape_ambiguous" });
});

test.each([
  raw`C:\\temp\\new\nD:\\reports`,
  raw`Plan C:\ntake the train\nthen walk`,
  raw`A:\tyes\tno B:\tno\tno C:\tyes\tno`,
  raw`Q:\nwhy\nA:\nbecause`,
  raw`Vitamin C:\t90 mg\nIron:\t8 mg`,
  raw`the string a\r\r \fxyz`,
  raw`git add .\ngit commit`,
  raw`if X:\n\treturn`,
  raw`\\(a\\)\nnot \\(b\\)`,
])("%s keeps its tabs and line breaks", async (text) => {
  expect(await readText(text)).toEqual({ value: { v: JSON.parse(`"${text}"`) } });
});

const person = {
  properties: { name: { type: "string" }, age: { type: "integer" }, title: {}, answer: {} },
};
const readPerson = async (value) =>
  resultOf(await checkReply(taskWith({ schema: person }), JSON.stringify(value)));

test.each([
  { name: "extract", arguments: { name: "Ada" } },
  { name: "extract", arguments: '{"age": "old"}' },
  { title: "Person", type: "object", properties: { name: "Ada", age: 36 } },
  { name: "Ada", result: { name: "Ada", age: "old" } },
  { name: "Ada", details: { age: "old" } },
  { answer: { answer: 4, age: "old" } },
])("%j is a wrapper, although it uses a field", async (value) => {
  expect(await readPerson(value)).toEqual({ code: "wrapped" });
});

test.each([
  { name: "Ada", spouse: { name: "William", age: 41 } },
  { name: "Ada", age: 36, book: { title: "Notes" } },
  { name: "Ada", data: { name: "a.txt" } },
  { answer: { name: "Ada", age: 36 } },
])("%j is no wrapper", async (value) => {
  expect(await readPerson(value)).toEqual({ value });
});
