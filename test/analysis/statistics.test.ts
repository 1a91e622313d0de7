import { describe, expect, test } from "vitest";
import { analyseExperiment } from "../../src/analysis/experiment/analyse.ts";
import { cohensKappa, kappaBounds } from "../../src/analysis/kappa.ts";
import {
  boundedMeanInterval,
  holm,
  mcnemar,
  meanInterval,
  pairedInterval,
  spreadOf,
  wilson,
} from "../../src/analysis/statistics.ts";
import { seeded } from "../helpers/random.ts";

const near = (values, digits = 10) => values.map((value) => expect.closeTo(value, digits));

// The expected values come from statsmodels 0.15 and numpy.
test.each([
  [5, 8, 0.3057423946026273, 0.8631557141764027],
  [0, 10, 0, 0.27753279986288926],
  [10, 10, 0.7224672001371106, 1],
  [900, 1000, 0.8798480368046516, 0.9170905564069044],
])("the Wilson interval of %i in %i", (count, of, ...ends) => {
  expect(wilson(count, of)).toEqual(near(ends));
});

test.each([
  [10, 2, 0.03857421875],
  [3, 3, 1],
  [0, 6, 0.03125],
  [0, 0, 1],
  [1050, 950, 0.026824146240280546],
])("the exact McNemar test of %i against %i", (onlyFirst, onlySecond, p) => {
  expect(mcnemar({ onlyFirst, onlySecond })).toBeCloseTo(p, 10);
});

test("Holm's adjustment, quantiles, and the bounded mean on a binary sample", () => {
  expect(holm([0.01, 0.04, 0.03, 0.005, 0.5])).toEqual(near([0.04, 0.09, 0.09, 0.025, 0.5]));
  expect(Object.values(spreadOf([3, 1, 4, 1, 5, 9, 2, 6]))).toEqual(near([3.875, 3.5, 6.9, 8.79]));
  expect(boundedMeanInterval(8, 5, 5)).toEqual(near([0.3037564603462702, 0.8651416484327599]));
});

test("with uncorrelated pairs, the paired interval is Newcombe's for two samples", () => {
  // confint_proportions_2indep(30, 50, 20, 50, method="newcomb")
  expect(pairedInterval({ both: 12, onlyFirst: 18, onlySecond: 8, neither: 12 })).toEqual(
    near([0.004576018501439599, 0.3752438330311292]),
  );
});

describe("on a simulated model with known v and q", () => {
  const ARMS = ["feedback", "resample", "bare", "patch"];
  const step = (attempt, valid, kind = "model") => ({
    kind,
    attempt,
    result: valid ? "valid" : "invalid",
    errors: [],
    ms: 1,
    dropped: false,
  });
  const observed = (...steps) => ({
    outcome: {
      status: steps.at(-1).result === "valid" ? "accepted_draft" : "repair_exhausted",
      steps,
    },
  });

  /** Half the items are hard for every arm, so arms are correlated as they are in life. */
  function simulate(random, qOf) {
    const trials = Array.from({ length: 200 }, () => {
      if (random() < 0.7) return { first: observed(step(1, true)), arms: {} };
      const shift = random() < 0.5 ? -0.2 : 0.2;
      const repair = (arm) =>
        observed(step(1, false, "draft"), step(2, random() < qOf(arm) + shift));
      return {
        first: observed(step(1, false)),
        arms: Object.fromEntries(ARMS.map((arm) => [arm, repair(arm)])),
      };
    });
    return analyseExperiment({ task: "t", seed: 0, maxAttempts: 2, arms: ARMS }, { model: trials })
      .models[0];
  }
  const many = (random, qOf) => Array.from({ length: 1000 }, () => simulate(random, qOf));
  const shareOf = (all, holds) => all.filter(holds).length / all.length;
  const covers = ([low, high], truth) => low <= truth && truth <= high;

  test("95% intervals cover the truth about 95% of the time", () => {
    const runs = many(seeded(1), (arm) => (arm === "feedback" ? 0.6 : 0.4));
    const coverage = [
      shareOf(runs, ({ firstValid }) => covers(firstValid.interval, 0.7)),
      shareOf(runs, ({ arms }) => covers(arms[0].rounds[0].interval, 0.6)),
      shareOf(runs, ({ comparisons }) => covers(comparisons[0].interval, 0.2)),
    ];
    for (const share of coverage) expect(Math.abs(share - 0.95)).toBeLessThan(0.022);
    expect(shareOf(runs, ({ comparisons }) => comparisons[0].verdict === "better")).toBeGreaterThan(
      0.3,
    );
  });

  test("with no real effect, one is claimed in at most 5% of experiments", () => {
    const runs = many(seeded(2), () => 0.5);
    expect(
      shareOf(runs, ({ comparisons }) =>
        comparisons.some(({ verdict }) => verdict === "better" || verdict === "worse"),
      ),
    ).toBeLessThanOrEqual(0.05);
  });
});

// scipy.stats.ttest_1samp(values, 0).confidence_interval(), with scipy 1.17
test.each([
  [2, -5.853102368087347, 6.853102368087347],
  [3, -3.5044783458755955, 6.837811679208929],
  [4, -0.967530883796015, 4.467530883796015],
  [5, -0.041685332991981516, 3.6416853329919814],
  [30, 1.359772363491011, 2.4402276365089888],
  [1001, 1.912241528407354, 2.087758471592646],
  [100_000, 1.9912246465874148, 2.008755353412585],
])("Student's interval of %i values", (length, ...ends) => {
  expect(meanInterval(Array.from({ length }, (_, i) => (i * i) % 7))).toEqual(near(ends));
});

// Kappa is scikit-learn 1.9's cohen_kappa_score, and the interval statsmodels' cohens_kappa, held to -1.
// The last two are the least and the most of scikit-learn's over every way to judge the waiting items.
// oxfmt-ignore
test.each([
  [[[20, 5], [10, 15]], [2, 3], [0.4, 0.151092290476661, 0.6489077095233389, 0.2753623188405797, 0.45616348055372435]],
  [[[30, 4, 1], [6, 12, 3], [0, 5, 9]], [2, 1, 2], [0.5591647331786542, 0.3954368765316591, 0.7228925898256493, 0.4809688581314878, 0.592274678111588]],
  [[[1, 9], [6, 2]], [3, 1], [-0.6265060240963858, -1, -0.24775128590103906, -0.6456692913385824, -0.3414634146341464]],
  [[[0, 7, 0], [1, 0, 0], [0, 0, 0]], [1, 2, 2], [-0.28, -0.8432138537394059, 0.2832138537394059, -0.6095238095238096, 0.14754098360655743]],
  [[[95, 2], [3, 0]], [0, 4], [-0.024590163934426146, -0.04792670424185032, -0.0012536236270058732, -0.03083700440528636, 0.5899053627760252]],
])("Cohen's kappa of %j, with %j waiting", (table, waiting, expected) => {
  const { kappa, interval } = cohensKappa(table);
  expect([kappa, ...interval, ...kappaBounds(table, waiting)]).toEqual(near(expected));
});

test("the bounds of kappa are the least and the most over every way to judge the waiting items", () => {
  const random = seeded("kappa");
  const counts = (most) => Array.from({ length: 3 }, () => Math.floor(random() ** 2 * most));
  for (let trial = 0; trial < 300; trial += 1) {
    const [table, waiting] = [[counts(6), counts(6), counts(6)], counts(3)];
    const labels = waiting.flatMap((count, label) => Array(count).fill(label));
    const kappas = Array.from({ length: 3 ** labels.length }, (_, choice) => {
      const filled = structuredClone(table);
      labels.forEach((label, at) => (filled[label][Math.floor(choice / 3 ** at) % 3] += 1));
      return cohensKappa(filled).kappa ?? [];
    }).flat();
    if (kappas.length < 3 ** labels.length) continue;
    expect(kappaBounds(table, waiting)).toEqual(near([Math.min(...kappas), Math.max(...kappas)]));
  }
});
