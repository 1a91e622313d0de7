import { expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";
import { compileJsonSchema } from "../../src/validation/json-schema.ts";
import { evalJob, MALFORMED, VALID } from "../helpers/eval-job.ts";

const NOTES = "All of this was right the first time. ".repeat(84);
const long = (samples) => JSON.stringify({ split: "dev", notes: NOTES, num_samples: samples });
const replace = (path, value) => JSON.stringify([{ op: "replace", path, value }]);

async function run(script, changes) {
  const model = scriptedModel(script);
  const outcome = await createTestClient().run(
    defineTask(evalJob({ model, repair: "patch", ...changes })),
  );
  return {
    outcome,
    asked: model.requests.map(({ messages }) => messages.at(-1).content),
    requests: model.requests,
  };
}

test("a patch fits a deadline that writing 800 tokens again would miss", async () => {
  const at50PerSecond = (text) => ({ text, after: 1000 + Math.ceil(text.length / 4) * 20 });
  const limits = { deadline: "30s" };
  const again = await run([long("500"), long(500)].map(at50PerSecond), {
    limits,
    repair: "regenerate",
  });
  const patched = await run([long("500"), replace("/num_samples", 500)].map(at50PerSecond), {
    limits,
  });
  expect(again.outcome.reason).toBe("deadline");
  expect(patched.outcome).toMatchObject({
    value: JSON.parse(long(500)),
    steps: [{}, { repair: "patch" }],
  });
  expect(patched.outcome.elapsedMs).toBeLessThan(20_000);
  expect(patched.asked[1]).toContain("JSON Patch");
});

test("a patch is held to a grammar of the wrong places, and the request has no example to copy", async () => {
  const { outcome, asked, requests } = await run([
    long("500"),
    `{"operations": ${replace("/num_samples", 500)}}`,
  ]);
  expect(outcome.value).toEqual(JSON.parse(long(500)));
  expect(asked[1]).not.toMatch(/[[{]"op"/);
  const errorsIn = compileJsonSchema(requests[1].schema);
  const allows = (path, value) =>
    errorsIn({ operations: JSON.parse(replace(path, value)) }).length === 0;
  expect([allows("/num_samples", 5), allows("/num_samples", "5"), allows("/field", 5)]).toEqual([
    true,
    false,
    false,
  ]);
});

test.each([
  ["a whole value", long(500)],
  ["a fenced patch", `Here:\n\`\`\`json\n${replace("/num_samples", 500)}\n\`\`\``],
  ["one bare operation", replace("/num_samples", 500).slice(1, -1)],
])("takes %s in answer", async (_what, reply) => {
  expect((await run([long("500"), reply])).outcome.value).toEqual(JSON.parse(long(500)));
});

test.each([
  ["an unreadable reply", long(1).slice(0, -1), {}, false],
  ["a short reply", MALFORMED, {}, true],
])("for %s, asks for a patch: %4$s", async (_what, reply, changes, patch) => {
  expect((await run([reply, VALID], changes)).asked[1].includes("JSON Patch")).toBe(patch);
});

test("checks the policy on the patched value", async () => {
  expect((await run([long("500"), replace("/split", "test")])).outcome.reason).toBe("policy");
});

test.each([
  { op: "add", path: "/__proto__/polluted", value: 1 },
  { op: "add", path: "/__proto__", value: { polluted: 1 } },
  { op: "add", path: "/constructor/prototype/polluted", value: 1 },
  { op: "add", path: "/toString/polluted", value: 1 },
  { op: "copy", from: "/constructor", path: "/x" },
  { op: "replace", path: "/absent", value: 1 },
  { op: "test", path: "/split", value: "other" },
])("refuses %j, then asks for the whole value", async (operation) => {
  const { outcome, asked } = await run([long("500"), JSON.stringify([operation]), long(500)], {
    limits: { maxAttempts: 3 },
  });
  expect(outcome).toMatchObject({ status: "accepted_draft", lastError: { code: "patch_invalid" } });
  expect(asked[2]).toMatch(/int_type.*whole corrected/s);
  expect([{}.polluted, Reflect.get(Object.prototype, "toString").polluted]).toEqual([
    undefined,
    undefined,
  ]);
});

test.each([
  "[]",
  '[{"op": "update", "path": "/n", "value": 1}]',
  '{"op": "set", "path": "/n"}',
  `{"patch": ${replace("/n", 1)}}`,
])("never takes the bad patch %s for the value", async (reply) => {
  const { outcome } = await run([JSON.stringify({ n: "1", notes: NOTES }), reply], {
    schema: { properties: { n: { type: "integer" } } },
  });
  expect(outcome.reason).toBe("attempts");
});

test("refuses a patch that doubles the value again and again", async () => {
  const copies = Array.from({ length: 60 }, (_, index) => ({
    op: "copy",
    from: "",
    path: `/c${index}`,
  }));
  expect((await run([long("500"), JSON.stringify(copies)])).outcome.lastError.message).toContain(
    "1 MB",
  );
});

test("feedback is bounded however many errors there are", async () => {
  const { asked } = await run([JSON.stringify(Array(5000).fill("x")), "[]"], {
    schema: { type: "array", items: { type: "integer" } },
  });
  expect(asked[1].match(/int_type/g)).toHaveLength(30);
  expect(asked[1]).toContain("more errors");
});
