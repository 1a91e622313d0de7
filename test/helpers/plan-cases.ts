// A small git repository, and for each branch of plan repair a draft that provokes exactly it.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export function makeRepository(root, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  execFileSync("git", ["init", "-q"], { cwd: root });
  execFileSync("git", ["add", "-A"], { cwd: root });
  return root;
}

export const FILES = {
  ".gitignore": ".env\n",
  ".env": "PASSWORD=hunter2\n",
  "src/cart.ts":
    "export function total(prices: number[]) {\n  return prices.reduce((a, b) => a + b);\n}\n",
  "src/tax.ts": "export const taxOn = (amount: number) => amount * 0.2;\n",
  "test/cart.test.ts": 'test("adds prices", () => expect(total([1, 2])).toBe(3));\n',
  "deploy/keys.txt": "not for plans\n",
};

export const SETTINGS = {
  scope: ["src/**", "test/**"],
  forbidden: ["deploy/**"],
  acceptance: ["An empty cart costs 0"],
};

export const GOAL = "Make an empty cart cost 0 instead of throwing.";

export const GOOD_PLAN = {
  summary: "Give reduce a starting value.",
  expected_files: ["src/cart.ts"],
  tests: ["test/cart.test.ts"],
  evidence: [
    {
      path: "src/cart.ts",
      quote: "prices.reduce((a, b) => a + b)",
      claim: "There is no starting value.",
    },
  ],
  acceptance_checks: [{ criterion: "An empty cart costs 0", check: "total([]) is 0 in the test." }],
};

const plan = (changes) => ({ ...GOOD_PLAN, ...changes });
const cite = (path, quote) => [{ path, quote, claim: "This is the code to change." }];
const taxPlan = plan({
  expected_files: ["src/tax.ts"],
  evidence: cite("src/tax.ts", "amount * 0.2"),
});
const readCart = { name: "read_file", arguments: { path: "src/cart.ts" } };
const testsOf = (path) => ({ name: "related_tests", arguments: { path } });

/** `action` and `shows` are the recovery on offer; `good` must then pass, and `bad` must not. */
export const BRANCHES = [
  {
    name: "missing evidence",
    code: "evidence_missing",
    draft: plan({ evidence: [] }),
    action: readCart,
    shows: "prices.reduce",
    good: GOOD_PLAN,
    bad: plan({ evidence: cite("src/cart.ts", "The cart code adds up the prices.") }),
  },
  {
    name: "ungrounded evidence",
    code: "evidence_ungrounded",
    draft: plan({ evidence: cite("src/cart.ts", "let sum = 0;") }),
    action: readCart,
    shows: "prices.reduce",
    good: GOOD_PLAN,
    bad: plan({ evidence: cite("src/cart.ts", "prices.reduce((x, y) => x + y)") }),
  },
  {
    name: "missing tests",
    code: "tests_missing",
    draft: plan({ tests: [] }),
    action: testsOf("src/cart.ts"),
    shows: "test/cart.test.ts",
    good: GOOD_PLAN,
    bad: plan({ tests: [] }),
  },
  {
    name: "nonexistent test",
    code: "test_nonexistent",
    draft: plan({ tests: ["test/basket.test.ts"] }),
    action: testsOf("src/cart.ts"),
    shows: "test/cart.test.ts",
    good: GOOD_PLAN,
    bad: plan({ tests: ["test/total.test.ts"] }),
  },
  {
    name: "empty test discovery",
    code: "tests_missing",
    draft: { ...taxPlan, tests: [] },
    action: testsOf("src/tax.ts"),
    shows:
      "Pick one planned test path inside the allowed scope, put that same path in both `tests` and `expected_files`, and resubmit.",
    good: {
      ...taxPlan,
      tests: ["test/tax.test.ts"],
      expected_files: ["src/tax.ts", "test/tax.test.ts"],
    },
    bad: { ...taxPlan, tests: ["test/tax.test.ts"] },
  },
  {
    name: "missing acceptance checks",
    code: "acceptance_missing",
    draft: plan({ acceptance_checks: [] }),
    action: { name: "read_acceptance", arguments: {} },
    shows: "- An empty cart costs 0",
    good: GOOD_PLAN,
    bad: plan({ acceptance_checks: [{ criterion: "It works", check: "Try it." }] }),
  },
];
