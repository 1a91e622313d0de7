import { describe, expect, test } from "vitest";
import { defineTask } from "../../src/index.ts";
import { createTestClient } from "../../src/testing/index.ts";
import { LoopDetector } from "../../src/validation/runaway.ts";
import { evalJob, VALID } from "../helpers/eval-job.ts";
import { model } from "../helpers/fixtures.ts";
import { seeded } from "../helpers/random.ts";

const OPEN = '{"split": "dev", "notes": "';
const SENTENCE = "The sample is drawn from the development split. ";

async function run(script, changes) {
  const server = await model(script);
  const task = defineTask(evalJob({ model: server.model, ...changes }));
  return { outcome: await createTestClient().run(task), requests: server.requests };
}

describe("a loop", () => {
  const random = seeded(1);
  const pick = (choices) => () => choices[Math.floor(random() * choices.length)];
  const inTurn = (tokens) => (index) => tokens[index % tokens.length];

  test.each([
    ["white space", pick([" ", "\n", "\t"])],
    ["digits", pick("0123456789")],
    ["a sentence", inTurn(SENTENCE.split(/(?= )/))],
    ["a long paragraph", inTurn(Array.from({ length: 110 }, (_, at) => ` w${at.toString(36)}`))],
    ["list entries", inTurn(['{"', "name", '":"', "Ada", '"},'])],
    ["Chinese", inTurn("样本取自开发集。")],
  ])("of %s is noticed within 500 tokens", (_what, token) => {
    const detector = new LoopDetector();
    detector.add(OPEN);
    expect(Array.from({ length: 500 }, (_, at) => detector.add(token(at)))).toContain(true);
  });

  test.each([
    [
      "rows that differ only in a number",
      Array.from({ length: 500 }, (_, id) => ({ id, ok: true })),
    ],
    ["scores", Array.from({ length: 3000 }, pick([0, 1]))],
    [
      "a long passage twice",
      Array(2).fill(Array.from({ length: 300 }, (_, at) => `w${at}`).join(" ")),
    ],
  ])("is not seen in %s", (_what, value) => {
    const detector = new LoopDetector();
    const pieces = JSON.stringify(value, null, 2).match(/.{1,4}/gs);
    expect(pieces.some((piece) => detector.add(piece))).toBe(false);
  });

  test.each(["auto", "regenerate", "bare", "patch"])(
    "is stopped, counted, and not quoted back under %s",
    async (repair) => {
      const { outcome, requests } = await run([{ reply: OPEN, loop: SENTENCE }, VALID], { repair });
      expect(outcome).toMatchObject({
        status: "accepted_draft",
        lastError: { code: "runaway" },
        steps: [{ estimated: true, finishReason: "runaway" }, {}],
      });
      expect(outcome.steps[0].outputTokens).toBeGreaterThan(300);
      expect(requests[1].raw).not.toContain(SENTENCE);
      await expect.poll(() => requests[0].aborted).toBe(true);
    },
  );

  test("that ran to the output limit unstreamed is not quoted back either", async () => {
    const looped = { reply: OPEN + SENTENCE.repeat(80), finishReason: "length" };
    const { outcome, requests } = await run([looped, VALID], {
      stream: false,
      repair: "regenerate",
    });
    expect([outcome.lastError.code, requests[0].body.stream]).toEqual(["runaway", undefined]);
    expect(requests[1].raw).not.toContain(SENTENCE);
  });
});

test("a whole value before endless white space is accepted, also on the last attempt", async () => {
  const { outcome } = await run([{ reply: VALID, loop: "\n " }], { limits: { maxAttempts: 1 } });
  expect(outcome).toMatchObject({ value: JSON.parse(VALID), steps: [{ finishReason: "stop" }] });
});

describe("an answer that truly repeats itself", () => {
  const value = { ...JSON.parse(VALID), notes: SENTENCE.repeat(100) };
  const reply = JSON.stringify(value);

  test("gets through on the last attempt", async () => {
    const { outcome } = await run(() => ({ reply, chunk: 20, every: 1 }));
    expect(outcome).toMatchObject({ value, attempts: 2 });
  });

  test("is accepted at once where it comes whole", async () => {
    expect((await run([{ reply, chunk: reply.length }])).outcome).toMatchObject({
      value,
      usage: { outputTokens: 20 },
      attempts: 1,
    });
  });
});
