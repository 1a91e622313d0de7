import { expect, test } from "vitest";
import { usesInput } from "../../src/task/prompt-templates.ts";
import { toPrompt } from "../../src/task/prompt.ts";

const INPUT = {
  q: "x",
  "Full Name": "Ada",
  "cost ($)": 5,
  "a.b": "flat",
  質問: "何",
  none: null,
  empty: "",
  list: [{ Text: "one" }, { Text: "two" }],
  code: "{{input.q}} {% raw %} {q} $&",
};
const render = async (prompt, input) => (await toPrompt({ prompt })(input))[0].content;

test.each([
  ["{{input.q}} {{ input.Q }} {{input[\"q\"]}} {{ input['Q'] }}", "x x x x"],
  ['{{input.full name}} {{input["full name"]}} {{input.cost ($)}}', "Ada Ada 5"],
  ["{{input.a.b}} {{input.質問}} {{input.none}}", "flat 何 null"],
  ["{{input.list.0.text}} {{input.list[1].text}} {{input.list.size}}", "one two 2"],
  ["{{input.list}}", '[{"Text":"one"},{"Text":"two"}]'],
  ['{{ input.list | join: " " }}', '{"Text":"one"} {"Text":"two"}'],
  ["{{input.code}}", INPUT.code],
  ['{"a": {{input.cost ($)}}} {{{input.q}}}', '{"a": 5} {x}'],
  ["{% for each in input.list %}{{forloop.index}}.{{each.text}} {% endfor %}", "1.one 2.two "],
  ["{% if input.hint or input.empty %}hint{% else %}none{% endif %}", "none"],
  ['{% if input.q == "x" and not input.empty %}{{ input.list | json | size }}{% endif %}', "31"],
  ['{{ input.hint | default: "no" | upcase }}', "NO"],
  ["a\n{%- if input.q -%}\nb{% endif %} {{- input.q -}} c", "abxc"],
  [
    "{% raw %}{{name}} {q} {% if %}{% endraw %}{% comment %}{{x}}{% endcomment %}",
    "{{name}} {q} {% if %}",
  ],
])("%s", async (prompt, text) => {
  expect(await render(prompt, INPUT)).toBe(text);
});

test.each([
  '{{"score": 1, "why": {{"a": "it\'s"}}}}',
  "{{score: 1}} {{\n  input: 2 }} {{}} {{1, 2}, {3}} }} {{",
  String.raw`\boxed{q} \frac{1}{q} x^{q} {other} 100{%`,
])("%s stays as it is", async (text) => {
  expect(await render(`${text} {{input.q}}`, INPUT)).toBe(`${text} x`);
});

test.each(["{q!r}", "{q:.2f}", "{q:>8}"])("Python's %s would not be filled", async (text) => {
  await expect(render(`${text} {{input.q}}`, INPUT)).rejects.toThrow("write {{input.q}}");
});

test("the whole input is its text or its JSON, and nothing where there is none", async () => {
  const inputs = ["a", { b: 1 }, 0, undefined];
  const texts = await Promise.all(inputs.map((input) => render("<{{input}}>", input)));
  expect(texts).toEqual(["<a>", '<{"b":1}>', "<0>", "<>"]);
});

test.each([
  ["{{q}}", "{{q}} names nothing; write {{input.q}}"],
  ["{{ réponse | upcase }}", "write {{input.réponse}}"],
  ["{{full name}}", "write {{input.full name}}"],
  ["{{Input.q}}", "write {{input.q}}"],
  ["{{blank}}", "write {{input.blank}}"],
  ["{{.q}}", "write {{input.q}}"],
  ["{{#each list}}", "use {% if %} or {% for %}"],
  ["{% if q %}{% endif %}", "write {{input.q}}"],
  ["{{input.q}", 'output "{{input.q}" not closed'],
  ["{% if input.q %}", "tag {% if input.q %} not closed"],
  ["{% raw %}", "not closed"],
  ['{% include "package.json" %}', 'tag "include" not found'],
  ['{% render "package.json" %}', 'tag "render" not found'],
  ['{% layout "package.json" %}', 'tag "layout" not found'],
  ['{{ input.q | date: "%s" }}', "undefined filter: date"],
  ["{{ input.list | sample }}", "undefined filter: sample"],
])("%s is refused before any input", (prompt, message) => {
  expect(() => toPrompt({ prompt })).toThrow(message);
});

test.each([
  ["{{input.size}}", INPUT, 'the input has no field "size"; its fields are q,'],
  ["{{input.constructor}}", INPUT, 'no field "constructor"'],
  ["{{input.none.a}}", INPUT, 'no field "none.a"'],
  ['{{input["z"] | upcase}}', INPUT, 'no field "z"'],
  ["{% for each in input.z %}{% endfor %}", INPUT, 'no field "z"'],
  ["{{input.q}}", undefined, "it is nothing"],
  ["{{input.q}} {Full Name}", INPUT, "write {{input.Full Name}}"],
  ["{input.q}", INPUT, "write {{input.q}}"],
  ["{input}", INPUT, "write {{input}}"],
  ["Q: {question}", "text", "write {{input}}"],
  ["{% for a in (1..999999999) %}{% endfor %}", INPUT, "limit exceeded"],
  ["{% for a in (1..3000) %}{% for b in (1..3000) %}{% endfor %}{% endfor %}", INPUT, "steps"],
  [
    "{% for a in (1..999) %}{% if input == input %}{% endif %}{% endfor %}",
    [Array(50_000).fill(1)],
    "steps",
  ],
  ["{% for a in (1..500) %}{{input}}{% endfor %}", "x".repeat(100_000), "limit exceeded"],
])("%s is refused for its input", async (prompt, input, message) => {
  await expect(render(prompt, input)).rejects.toMatchObject({
    name: "UsageError",
    message: expect.stringContaining(message),
  });
});

test.each([
  [{ prompt: "{% raw %}{{input}}{% endraw %}" }, false],
  [{ prompt: () => "fixed" }, false],
  [{ prompt: (input) => input }, true],
  [{ system: "{{input.a}}", prompt: "-" }, true],
  [{ messages: [{ role: "user", content: "{{input}}" }] }, true],
])("%j uses the input: %s", (turns, uses) => {
  expect(usesInput(turns)).toBe(uses);
});
