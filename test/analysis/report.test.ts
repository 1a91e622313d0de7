import { describe, expect, test } from "vitest";
import { isCorrect } from "../../src/analysis/experiment/correctness.ts";
import { adviseLimits } from "../../src/analysis/limits.ts";
import { buildReport, defineTask } from "../../src/index.ts";
import { createTestClient, scriptedModel } from "../../src/testing/index.ts";

/** One result for each script. */
function resultsOf(scripts) {
  const run = (script) =>
    createTestClient().run(
      defineTask({
        name: "t",
        model: scriptedModel(script),
        prompt: "-",
        schema: { type: "object" },
      }),
    );
  return Promise.all(scripts.map(async (script, item) => ({ item, ...(await run(script)) })));
}

const scoreOf = async (values, score) =>
  (
    await buildReport(
      await resultsOf([...values.map((x) => [JSON.stringify({ x })]), ["no", "no"]]),
      { score: { pointer: "/x", ...score } },
    )
  ).score;

describe("a score", () => {
  test.each([
    [[true, false, true], {}, { mean: 2 / 3, worstCase: 0.5, bestCase: 0.75 }],
    [
      ["Pass", "fail", null],
      {},
      { mean: 0.5, scored: 2, unscored: 2, worstCase: 0.25, bestCase: 0.75 },
    ],
    [[5, 4, 3], { range: [1, 5] }, { mean: 4, worstCase: 3.25, bestCase: 4.25 }],
    [
      ["good", "fair", "fair"],
      { labels: { good: 2, fair: 1, bad: 0 } },
      { worstCase: 1, bestCase: 1.5 },
    ],
    [[], {}, { mean: null, interval: null, worstCase: 0, bestCase: 1 }],
  ])("of %j, with one item unscored", async (values, options, score) => {
    expect(await scoreOf(values, options)).toMatchObject(score);
  });

  test.each([
    [[1], {}, "--range"],
    [[6], { range: [1, 5] }, "outside the range"],
    [["maybe"], {}, "--labels"],
    [[true], { pointer: "/y" }, "no value has anything at /y"],
  ])("of %j is refused, not guessed", async (values, options, message) => {
    await expect(scoreOf(values, options)).rejects.toThrow(message);
  });
});

test("a late answer and a transport fault are neither valid nor invalid", async () => {
  const { repair, byReason } = await buildReport(
    await resultsOf([["{}"], ["no", "{}"], ["no", { after: "60s", text: "{}" }], [{ http: 401 }]]),
  );
  expect(repair).toMatchObject({
    firstValid: { count: 1, of: 3 },
    rounds: [{ count: 1, of: 1 }],
    runSuccess: { count: 2, of: 4 },
    unjudged: 2,
  });
  expect(byReason).toEqual({ deadline: 1, model_rejected: 1 });
});

describe("limits", () => {
  const advise = (changes) =>
    adviseLimits({
      v: 0.9,
      q: 0.6,
      secondsPerAttempt: 17,
      promptTokens: 500,
      outputTokens: 800,
      feedbackTokens: 100,
      target: 0.99,
      ...changes,
    });

  test("30 s fits one attempt of 17 s", () => {
    const { repairs, ...advice } = advise({ deadlineSeconds: 30 });
    expect(repairs.map(({ valid, seconds }) => [valid, seconds])).toEqual([
      [0.9, 17],
      [0.96, 34],
      [0.984, 51],
      [0.9936, 68],
    ]);
    expect(repairs[3].tokens).toEqual({ lastFailureOnly: 7900, growingTranscript: 10_600 });
    expect(advice).toMatchObject({
      attemptsThatFit: 1,
      binds: "deadline",
      limits: { maxAttempts: 1, deadline: "30s" },
    });
  });

  test.each([
    [{ deadlineSeconds: 34 }, { attemptsThatFit: 1 }],
    [{ deadlineSeconds: 10 }, { attemptsThatFit: 0, limits: { deadline: "22s" } }],
    [{ maxTokens: 4000 }, { binds: "tokens", limits: { maxAttempts: 2 } }],
    [{}, { binds: "attempts", attemptsThatFit: null, limits: { maxAttempts: 4, deadline: "85s" } }],
    [{ q: 0 }, { limits: { maxAttempts: 1 } }],
  ])("with %j", (changes, advice) => {
    expect(advise(changes)).toMatchObject(advice);
  });
});

test.each([
  [{ expected: { a: 1 } }, { a: 1, why: "-" }, true],
  [{ Expected: '{"a": 1}' }, { a: "1" }, false],
  [{ answers: { a: [1, 2], unit: ["cm", ""] } }, { a: 2 }, true],
  [{ answers: { a: [1] } }, { a: 1, b: 2 }, false],
  [{ answers: { a: [{ b: [[1, 2]] }] } }, { a: { b: [1, 2] } }, true],
  [{ answers: { a: [1] } }, undefined, false],
  [{ expected: "5" }, 5, true],
  [{}, 1, undefined],
])("for the item %j, the value %j is correct: %s", (item, value, correct) => {
  expect(isCorrect(item, value, { scalar: typeof value !== "object" })).toBe(correct);
});
