import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkReply, defineTask } from "../../src/index.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";
import { nearestPassages, Source } from "../../src/validation/passages.ts";

const text = { type: "string" };
const INPUT = {
  answer:
    "The Eiffel Tower opened in 1889.\r\nIt is made of wrought iron, and it is not painted red.",
  question: "When did the Eiffel Tower open to the public?",
};

const definition = (changes) => ({
  name: "judge",
  model: () => "",
  prompt: "{{input.question}} {{input.answer}}",
  schema: {
    type: "object",
    properties: { quote: text, names: { type: "array", uniqueItems: true, items: text } },
    required: ["quote"],
  },
  grounded: [
    { path: "/quote", in: "answer" },
    { path: "/names/*", in: "answer" },
  ],
  ...changes,
});

async function run(replies, input: unknown = INPUT) {
  const model = scriptedModel(replies.map((reply) => JSON.stringify(reply)));
  const outcome = await createTestClient().run(defineTask(definition({ model })), { input });
  return {
    outcome,
    repair: outcome.steps[1]?.repair,
    grammar: model.requests[1]?.schema.properties,
  };
}

const GOOD = { quote: "opened in 1889" };

test.each([
  ["an exact quote", "made of wrought iron", true],
  ["a quote across a line break", "in 1889. It is made", true],
  ["another letter case", "Made of wrought iron", false],
  ["nothing", " ", false],
])("%s is accepted: %3$s", async (_what, quote, ok) => {
  const task = defineTask(definition());
  expect((await checkReply(task, JSON.stringify({ quote }), { input: INPUT })).ok).toBe(ok);
});

test("a miscopied quote is offered the real passage, in the feedback and as the grammar", async () => {
  const real = "It is made of wrought iron";
  const { outcome, grammar } = await run([
    { quote: "it is made from wrought iron" },
    { quote: real },
  ]);
  expect(grammar.quote).toEqual({ enum: [real] });
  expect(outcome).toMatchObject({
    value: { quote: real },
    lastError: { code: "not_in_source", path: "/quote", message: expect.stringContaining(real) },
    grounding: { verified: 1, total: 1 },
  });
});

test.each([
  ["is invented", "The author cites three peer-reviewed studies."],
  ["has another number", "The Eiffel Tower opened in 1925."],
  ["says the opposite", "wrought iron, and it is painted red"],
  ["is from another field", "the Eiffel Tower open"],
])("a quote that %s is never given a choice of real ones", async (_what, quote) => {
  const { repair, grammar } = await run([{ quote }, GOOD]);
  expect([repair, grammar.quote]).toEqual(["hint", text]);
});

describe("in a list", () => {
  const names = ["Eiffel Tower", "1889", "iron"];

  test("an invented entry can only be dropped, and a duplicate is mended in the same repair", async () => {
    const first = { ...GOOD, names: [...names, "Napoleon", "iron"] };
    const { outcome, grammar } = await run([first, { "names.3": null, "names.4": null }]);
    expect(grammar["names.3"]).toEqual({ type: "null" });
    expect(outcome.value.names).toEqual(names);
  });

  test("a passage that the list already has is not offered", async () => {
    const { grammar } = await run([{ ...GOOD, names: [...names, "Eifel Tower"] }, {}]);
    expect(grammar["names.3"]).toEqual({ type: "null" });
  });

  test("entries that are mostly invented mean a new start", async () => {
    expect((await run([{ ...GOOD, names: ["Napoleon", "iron"] }, GOOD])).repair).toBe("hint");
  });
});

test.each([
  ["/qoute", "the fields there are quote, names"],
  ["/names/text", "put /* after"],
  ["/quote/*", "that is text"],
])("the path %s, which would check nothing, is refused", (path, says) => {
  expect(() => defineTask(definition({ grounded: [{ path, in: "answer" }] }))).toThrow(says);
});

test("a field that the input lacks fails before any call", async () => {
  const task = defineTask(definition({ grounded: [{ path: "/quote", in: "essay" }] }));
  expect(await createTestClient().run(task, { input: INPUT })).toMatchObject({
    reason: "task_error",
    message: expect.stringContaining('no field "essay"'),
    usage: { modelCalls: 0 },
  });
});

describe("the nearest passages", () => {
  test.each([
    ["the Party of Greece ( KKE ) , and", "Party of Greece (KKE)", "Party of Greece ( KKE )"],
    ["Soul music , Folk music , and Rock", "folk music", "Folk music"],
    [
      "the York Film Festival , the Venice Film Festival",
      "The Venice Film Festival",
      "the Venice Film Festival",
    ],
    ["北京是中华人民共和国的首都。", "中华人民共合国的首都", "中华人民共和国的首都"],
  ])("of %s to %s begin with %s", (source, quote, nearest) => {
    expect(nearestPassages([new Source(source)], quote)[0]).toBe(nearest);
  });

  test("always occur in the source", () => {
    const words = fc.array(fc.constantFrom("ab", "abc", "Ab,", "(b", "c)", "é", "😀", "\n", "字"));
    fc.assert(
      fc.property(words, words, (document, quote) => {
        const source = new Source(document.join(" "));
        const passages = nearestPassages([source], quote.join(" "));
        expect(passages.filter((passage) => !passage || !source.contains(passage))).toEqual([]);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test("are found at the end of 200 KB of like sentences", () => {
    const real = "The auditor signed the report on a rainy morning.";
    const source = new Source("The clerk filed the report on a morning. ".repeat(5000) + real);
    expect(
      nearestPassages([source], "The auditor has signed the report on a rainy morning.")[0],
    ).toBe(real);
  });
});
