import { describe, expect, test } from "vitest";
import { analyseExperiment } from "../../src/analysis/experiment.ts";
import {
  boundedMeanInterval,
  holm,
  mcnemar,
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
