import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { differenceOf } from "../../src/analysis/difference.ts";
import { gateOf } from "../../src/analysis/findings.ts";
import { detailsOf, itemDetails } from "../../src/analysis/item-details.ts";
import { pairItems } from "../../src/analysis/pairing.ts";
import { markAndReport } from "../../src/analysis/report.ts";
import { reportCsv } from "../../src/analysis/views/report-csv.ts";
import { digestOf } from "../../src/support/digest.ts";
import { collect } from "../helpers/fixtures.ts";

const [STOPPED, NOT_RUN] = [Symbol("stopped"), Symbol("not run")];
const near = (values) => values.map((value) => expect.closeTo(value, 10));

/** A batch with one item for each `[verdict, input]`. */
async function cohortOf(entries, options) {
  const items = entries.map(([, input], index) => ({ id: input?.id ?? index + 1, input }));
  const results = entries.flatMap(([verdict, input], index) =>
    verdict === NOT_RUN
      ? []
      : {
          item: items[index].id,
          inputDigest: digestOf(input),
          ...(verdict === STOPPED
            ? { status: "repair_exhausted", reason: "attempts" }
            : { status: "accepted_draft", value: { verdict } }),
          attempts: 1,
          elapsedMs: 1,
          steps: [],
          usage: { modelCalls: 1, inputTokens: 1, outputTokens: 1, unmeteredCalls: 0, cost: 0.25 },
        },
  );
  const score = { pointer: "/verdict", ...options?.score };
  const { report, marks } = await markAndReport(results, { ...options, score, items });
  const details = new Map(results.map((result) => [String(result.item), detailsOf(result)]));
  return { report, marks, rows: () => items, items: () => itemDetails(marks, details, items) };
}

const times = (count, verdict, input) => Array(count).fill([verdict, input]);

test("each group counts its own stopped items, and those that have not run", async () => {
  const { report } = await cohortOf(
    [
      ["pass", { Set: "q10" }],
      [STOPPED, { Set: "q10" }],
      ["fail", { Set: "q2" }],
      ["pass", { Set: "q2 " }],
      [NOT_RUN, { Set: "q2" }],
      [STOPPED, {}],
      ["pass", { Set: "__proto__" }],
    ],
    { by: "set" },
  );
  expect(report.groups).toMatchObject([
    { group: null, total: 1, score: { mean: null, worstCase: 0, bestCase: 1 } },
    { group: "__proto__", total: 1 },
    { group: "q2", total: 3, cost: 0.5, score: { mean: 0.5, worstCase: 1 / 3, bestCase: 2 / 3 } },
    { group: "q10", total: 2, score: { mean: 1, unscored: 1, worstCase: 0.5, bestCase: 1 } },
  ]);
  expect(report.cost).toMatchObject({ total: 1.5, perValid: 0.375, withoutValue: 0.5 });
});

describe("agreement", () => {
  const against = async (entries, score) =>
    (await cohortOf(entries, { against: "label", score })).report;

  test("has scikit-learn's and statsmodels' figures, and counts what they leave out", async () => {
    const [pass, fail] = [{ label: "pass" }, { label: "fail" }];
    const { agreement } = await against([
      ...times(20, "pass", pass),
      ...times(5, "fail", pass),
      ...times(10, "pass", fail),
      ...times(15, "fail", fail),
      ...times(2, STOPPED, pass),
      ...times(3, NOT_RUN, fail),
      ...times(4, "pass", { label: "" }),
    ]);
    expect(agreement).toMatchObject({
      scored: 50,
      unscored: 5,
      unlabelled: 4,
      accuracy: 0.7,
      accuracyInterval: near([0.5624964953554659, 0.8089644649911905]),
      worstCase: 35 / 55,
      bestCase: 40 / 55,
      kappa: expect.closeTo(0.4, 10),
      kappaWorstCase: expect.closeTo(0.2753623188405797, 10),
      confusion: { pass: { pass: 20, fail: 5 }, fail: { pass: 10, fail: 15 } },
      unscoredByLabel: { pass: 2, fail: 3 },
    });
  });

  test.each([
    [["pass", "fail"], [" PASS", "Fail"], {}],
    [["pass", "fail"], ["1", 0], {}],
    [[true, false], ["yes", "FALSE"], {}],
    [[4, 2], ["4.0", "2"], { range: [1, 5] }],
    [["good", "bad"], [2, "0"], { labels: { good: 2, bad: 0 } }],
    [["good", "fine"], ["good", "fine"], { labels: { good: 1, fine: 1, bad: 0 } }],
  ])("of the verdicts %j with the labels %j is whole", async (verdicts, labels, score) => {
    const entries = verdicts.map((verdict, index) => [verdict, { label: labels[index] }]);
    expect((await against(entries, score)).agreement).toMatchObject({ accuracy: 1, kappa: 1 });
  });

  test("is the score, where the verdicts have none of their own", async () => {
    const [a, b] = [{ label: "a" }, { label: "b" }];
    const { score } = await against([...times(2, "a", a), ["a", b], [STOPPED, b]]);
    expect(score).toMatchObject({ against: "label", mean: 2 / 3, worstCase: 0.5 });
  });

  test.each([
    [[["a", { gold: "a" }]], 'no field "label"; its fields are gold'],
    [[["a", { label: "" }]], "is empty"],
    [
      [
        ["a", { label: "first" }],
        ["b", { label: "second" }],
      ],
      "holds first, second",
    ],
    [Array.from({ length: 300 }, (_, label) => ["a", { label }]), "over 200"],
  ])("is refused, not reported as 0 (%#)", async (entries, message) => {
    await expect(against(entries)).rejects.toThrow(message);
  });
});

describe("two batches", () => {
  const numbered = (verdicts) => verdicts.map((verdict, index) => [verdict, { q: index }]);
  async function compare(first, second, range) {
    const score = range && { range };
    const pairing = await pairItems(
      await cohortOf(first, { score }),
      await cohortOf(second, { score }),
    );
    return pairing && differenceOf(pairing, range ?? [0, 1]);
  }

  test("differ by the second less the first, with scipy's ttest_rel interval", async () => {
    const first = numbered([3, 4, 2, 5, 1, 4, 3, 2, STOPPED, 2]);
    const second = numbered([4, 4, 3, 5, 3, 3, 5, 4, 4, NOT_RUN]);
    expect(await compare(first, second, [1, 5])).toMatchObject({
      paired: 8,
      unscored: 2,
      difference: 0.875,
      interval: near([-0.06635255730009504, 1.8163525573000951]),
      worstCase: (7 - 1 - 1) / 10,
      bestCase: (7 + 3 + 3) / 10,
    });
  });

  test("of passes and fails have Newcombe's interval, as statsmodels gives it", async () => {
    const counts = [
      [12, true, true],
      [18, false, true],
      [8, true, false],
      [12, false, false],
    ];
    const side = (at) => numbered(counts.flatMap((row) => Array(row[0]).fill(row[at])));
    expect(await compare(side(1), side(2))).toMatchObject({
      difference: 0.2,
      interval: near([0.004576018501439599, 0.3752438330311292]),
    });
  });

  test("that differ by the same on every item are not taken for certain", async () => {
    const { interval } = await compare(numbered([2, 2, 3]), numbered([3, 3, 4]), [1, 5]);
    expect([interval[0] < 0, interval[1] > 1]).toEqual([true, true]);
  });

  test("are paired by their rows, or by id if a column shows them to be the same items", async () => {
    const first = numbered([true, false, false]);
    expect(await compare(first, first.toReversed())).toMatchObject({ paired: 3, higher: 0 });
    const answeredBy = (answer) => first.map(([verdict, row]) => [verdict, { ...row, answer }]);
    expect(await compare(answeredBy("x"), answeredBy("y"))).toMatchObject({ inputsDiffer: 3 });
    const others = first.map(([verdict, { q }]) => [verdict, { q: q + 10 }]);
    expect(await compare(first, others)).toBeUndefined();
  });
});

test("the gate goes by the worst case, and is not failed by rounding", async () => {
  const { report } = await cohortOf([...times(9, 0.1), [STOPPED]], { score: { range: [0, 1] } });
  expect([0.09, 0.1].map((minScore) => gateOf([report], { minScore }).passed)).toEqual([
    true,
    false,
  ]);
});

test("a spreadsheet runs no cell, and no column hides another", async () => {
  const texts = ["=1+1", " @SUM(A1)", "-2+3", "+cmd", "\t=1", '"a",\n=b', "-3"];
  const cohort = await cohortOf([
    ...texts.map((text) => [true, { "=x": text, status: "mine", verdict: -1 }]),
    [NOT_RUN, "plain"],
  ]);
  const rows = parse((await collect(reportCsv([cohort], true))).join(""), { bom: true });
  expect(rows[0].join()).toBe(
    "item,'=x,input.status,verdict,input,status,reason,value.verdict,score,attempts,model,cost",
  );
  expect(rows[1].join()).toBe("1,'=1+1,mine,-1,,accepted_draft,,true,1,1,,0.25");
  expect(rows.slice(1, -1).map((row) => row[1])).toEqual([
    ...texts.slice(0, 5).map((text) => `'${text}`),
    ...texts.slice(5),
  ]);
  expect(rows.at(-1).join()).toBe("8,,,,plain,not_run,,,,,,");
});
