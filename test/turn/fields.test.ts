import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { checkReply, defineTask } from "../../src/index.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";
import { compileJsonSchema } from "../../src/validation/json-schema.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";

async function run(replies, changes, request) {
  const script = replies.map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
  const model = scriptedModel(script);
  const outcome = await createTestClient().run(defineTask(evalJob({ model, ...changes })), request);
  const { requests } = model;
  return {
    outcome,
    requests,
    repairs: outcome.steps.slice(1).map(({ repair }) => repair),
    said: requests.map(({ messages }) => JSON.stringify(messages)),
    allows: (value) => compileJsonSchema(requests.at(-1).schema)(value).length === 0,
  };
}

const ORDER = {
  policy: [],
  schema: {
    type: "object",
    properties: {
      note: { type: "string" },
      lines: { type: "array", minItems: 1, uniqueItems: true, items: { $ref: "#/$defs/line" } },
    },
    required: ["lines"],
    additionalProperties: false,
    $defs: {
      line: {
        type: "object",
        properties: { sku: { type: "string" }, count: { type: "integer", minimum: 1 } },
        required: ["sku", "count"],
      },
    },
  },
};
const line = (sku, count: unknown = 1) => ({ sku, count });

describe("a slip", () => {
  test("is mended by asking for its field alone, under that field's grammar", async () => {
    const { outcome, repairs, allows } = await run([MALFORMED, { num_samples: 500 }]);
    expect([outcome.value, repairs]).toEqual([JSON.parse(VALID), ["fields"]]);
    expect(
      [{ num_samples: 5 }, { num_samples: "5" }, { num_samples: null }, {}].map(allows),
    ).toEqual([true, false, false, false]);
  });

  test.each([
    ["the whole value", VALID],
    ["the field by its pointer", '{"/num_samples": 500}'],
    ["the field amid prose", 'Sorry.\n```json\n{"num_samples": 500}\n```'],
  ])("is mended with no grammar by %s", async (_what, reply) => {
    const { outcome, requests } = await run([MALFORMED, reply], { structuredOutput: false });
    expect([outcome.value, requests[1].schema]).toEqual([JSON.parse(VALID), undefined]);
    expect(requests[1].messages.at(-1).content).toContain('only the keys "num_samples"');
  });

  test("is mended through the task's tool, which the model must call", async () => {
    const { requests, outcome } = await run([MALFORMED, { num_samples: 500 }], {
      answerTool: "go",
    });
    expect(requests[1]).toMatchObject({
      toolChoice: "required",
      tools: [{ name: "go", parameters: { required: ["num_samples"] } }],
    });
    expect(outcome.status).toBe("accepted_draft");
  });

  test("is mended under a zod schema too", async () => {
    const schema = z.object({ split: z.string(), num_samples: z.int() });
    const { outcome, allows } = await run([MALFORMED, { num_samples: 500 }], { schema });
    expect([outcome.value, allows({ num_samples: "5" })]).toEqual([JSON.parse(VALID), false]);
  });

  test("is checked whole again, policy included", async () => {
    expect((await run([{ num_samples: 5 }, { split: "test" }])).outcome.reason).toBe("policy");
  });

  test("drops entries by their first places, whatever else is dropped", async () => {
    const lines = [line("a"), line("a"), line("b", "2"), line("c", 0), line("a"), line("d")];
    const answers = { "lines.1": null, "lines.2.count": 2, "lines.3.count": null, "lines.4": null };
    const { outcome, allows } = await run([{ lines }, answers], ORDER);
    expect(outcome.value).toEqual({ lines: [line("a"), line("b", 2), line("d")] });
    expect([allows(answers), allows({ ...answers, "lines.1": line("z") })]).toEqual([true, false]);
  });

  test("never offers to drop an entry that the list needs", async () => {
    const { allows } = await run([{ lines: [line("a", "1")] }, {}], ORDER);
    expect(allows({ "lines.0.count": null })).toBe(false);
  });

  test("may leave out an optional field, rather than invent it, and removes an unknown one", async () => {
    const first = { lines: [line("a")], note: null, price: 3 };
    const { outcome } = await run([first, { note: null, price: null }], ORDER);
    expect(outcome.value).toEqual({ lines: [line("a")] });
  });

  test("keeps null as a value where the field takes it", async () => {
    const schema = { type: "array", items: { type: ["integer", "null"] } };
    expect((await run([[1, "x"], { 1: null }], { schema, policy: [] })).outcome.value).toEqual([
      1,
      null,
    ]);
  });

  test.each([{ fixes: { "lines.0.count": 1 } }, { "lines.0.count": 1, why: "a typo" }, {}])(
    "never takes the misshapen answer %j for the value",
    async (reply) => {
      const schema = { ...ORDER.schema, required: [], additionalProperties: true };
      const { outcome } = await run([{ lines: [line("a", "1")] }, reply], { ...ORDER, schema });
      expect(outcome.reason).toBe("attempts");
    },
  );

  test("cannot reach a prototype", async () => {
    const checks = [() => ({ path: "/__proto__", message: "Wrong." })];
    await run([VALID, '{"__proto__": {"polluted": 1}}'], { checks });
    expect(Reflect.get({}, "polluted")).toBeUndefined();
  });

  test("can be judged again by checkReply", async () => {
    const fields = [{ key: "num_samples", path: "/num_samples" }];
    const task = defineTask(evalJob({ model: () => "" }));
    const checked = await checkReply(task, '{"num_samples": 500}', { patches: MALFORMED, fields });
    expect(checked).toMatchObject({ ok: true, value: JSON.parse(VALID) });
  });

  test("changes nothing but the fields that were asked for", () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.constantFrom("keep", "mend", "drop"), { maxLength: 5 }),
        async (fates) => {
          const all = ["keep", "mend", ...fates.slice(0, 4)];
          const lines = all.map((fate, at) => line(`s${at}`, fate === "keep" ? 1 : "many"));
          const answers = all.flatMap((fate, at) =>
            fate === "keep" ? [] : [[`lines.${at}.count`, fate === "drop" ? null : 7]],
          );
          const { outcome } = await run([{ lines }, Object.fromEntries(answers)], ORDER);
          expect(outcome.value.lines).toEqual(
            all.flatMap((fate, at) =>
              fate === "drop" ? [] : line(`s${at}`, fate === "keep" ? 1 : 7),
            ),
          );
        },
      ),
      { seed: 1, numRuns: 30 },
    ));
});

describe("the values that a check allows", () => {
  const checks = [
    ({ num_samples }) =>
      num_samples > 100
        ? { path: "/num_samples", message: "Too many.", allowed: [10, 100] }
        : undefined,
  ];

  test("are the grammar", async () => {
    const { outcome, allows } = await run([VALID, { num_samples: 100 }], { checks });
    expect(outcome.value.num_samples).toBe(100);
    expect([10, 100, 50].map((num_samples) => allows({ num_samples }))).toEqual([
      true,
      true,
      false,
    ]);
  });

  test.each(["fields", "hint", "regenerate"])("are said under %s", async (repair) => {
    expect((await run([VALID, VALID], { checks, repair })).said[1]).toContain("[10,100]");
  });
});

describe("auto", () => {
  test("starts again after a reply that cannot be read, with its errors and without its text", async () => {
    const { repairs, said, requests } = await run(["I would rather talk about penguins.", VALID]);
    expect(repairs).toEqual(["hint"]);
    expect(said[1]).toMatch(/Propose an eval job.*json_invalid/);
    expect([said[1].includes("penguins"), requests[1].schema]).toEqual([false, requests[0].schema]);
  });

  test("starts again where most of a value is wrong", async () => {
    const lines = Array.from({ length: 8 }, (_, at) => line(`s${at}`, "x"));
    expect((await run([{ lines }, { lines }], ORDER)).repairs).toEqual(["hint"]);
  });

  test("never repeats a strategy that has just brought the same value back", async () => {
    const { repairs } = await run(Array(7).fill(MALFORMED), { limits: { maxAttempts: 7 } });
    expect(repairs).toEqual(["fields", "hint", "resample", "regenerate", "fields", "hint"]);
  });

  test("keeps to a strategy that brought another value", async () => {
    const replies = [MALFORMED, { num_samples: "5" }, { num_samples: 5 }];
    expect((await run(replies, { limits: { maxAttempts: 3 } })).repairs).toEqual([
      "fields",
      "fields",
    ]);
  });

  test("shows the model a caller's draft, which it cannot write again unseen", async () => {
    const { repairs, said } = await run([VALID], {}, { draft: "{split: dev, 77 samples" });
    expect([repairs, said[0].includes("77 samples")]).toEqual([["regenerate"], true]);
  });
});

describe("a draft's own errors", () => {
  test("earn it a repair, although it is valid here", async () => {
    const draftErrors = [
      { path: "/num_samples", code: "quota", message: "Over quota.", allowed: [7] },
    ];
    const { outcome, allows } = await run([{ num_samples: 7 }], {}, { draft: VALID, draftErrors });
    expect(outcome).toMatchObject({ value: { num_samples: 7 }, lastError: { code: "quota" } });
    expect(allows({ num_samples: 8 })).toBe(false);
  });

  test.each([VALID, "[]", { num_samples: 500 }])("stand while %j brings it back", async (reply) => {
    const request = { draft: VALID, draftErrors: [{ path: "/num_samples", message: "Too many." }] };
    const limits = { maxAttempts: 3 };
    expect((await run([reply, VALID], { limits }, request)).outcome).toMatchObject({
      reason: "attempts",
      lastError: { message: "Too many." },
    });
  });

  test("do not excuse it from the policy", async () => {
    const request = { draft: { split: "test", num_samples: 1 }, draftErrors: ["Wrong."] };
    expect((await run([], {}, request)).outcome.reason).toBe("policy");
  });
});
