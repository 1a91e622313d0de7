import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { checkReply, definePlanTask } from "../../../src/index.ts";
import { TestIndex } from "../../../src/task/plans/related-tests.ts";
import { workspace } from "../../helpers/fixtures.ts";
import { FILES, GOOD_PLAN, makeRepository, SETTINGS } from "../../helpers/plan-cases.ts";

function project() {
  const folder = workspace({ "outside.txt": "a secret outside" });
  const root = makeRepository(folder.path("repo"), {
    ...FILES,
    "src/long.ts": "// a line\n".repeat(9000),
  });
  const git = (...args) => execFileSync("git", args, { cwd: root });
  const links = {
    out: "../../outside.txt",
    env: "../.env",
    keys: "../deploy/keys.txt",
    cart: "cart.ts",
  };
  for (const [name, target] of Object.entries(links))
    symlinkSync(target, `${root}/src/${name}-link`);
  git("add", "-A");
  git("add", "-f", ".env");
  folder.write("repo/src/untracked.ts", "not added yet");
  const task = definePlanTask({ name: "plan", model: () => "", plan: { root, ...SETTINGS } });
  return {
    folder,
    git,
    task,
    read: (path, more) => task.definition.evidence[0].run({ path, ...more }, {}),
  };
}

test("read_file reads only tracked files under the root", async () => {
  const { folder, git, read } = project();
  for (const path of [
    "../outside.txt",
    folder.path("outside.txt"),
    "src/out-link",
    ".env",
    "src/env-link",
    ".git/config",
    "src/untracked.ts",
    "src",
  ]) {
    expect([path, await read(path)]).toEqual([path, { refused: expect.any(String) }]);
  }
  expect(await read("src/keys-link")).toHaveProperty("forbidden");
  expect(await read("src/cart-link")).toBe(FILES["src/cart.ts"]);
  git("add", "src/untracked.ts");
  expect(await read("src/untracked.ts")).toBe("not added yet");
});

test("a long file is cut, and can be read from a later line", async () => {
  const { read } = project();
  expect(await read("src/long.ts")).toMatch(/^.{15000,15950}\[cut at line 1591]$/s);
  expect(await read("src/long.ts", { from_line: 9000 })).toBe("// a line\n");
});

test.each([
  ["evidence_ungrounded", { evidence: [{ path: ".env", quote: "PASSWORD=hunter2", claim: "-" }] }],
  [
    "evidence_ungrounded",
    { evidence: [{ path: "src/out-link", quote: "a secret outside", claim: "-" }] },
  ],
  ["evidence_ungrounded", { evidence: [{ path: "src/cart.ts", quote: " (a ", claim: "-" }] }],
  ["test_nonexistent", { tests: ["src/cart.ts"] }],
  ["out_of_scope", { expected_files: ["../repo/src/cart.ts"] }],
  ["out_of_scope", { expected_files: ["src/**"] }],
  [
    undefined,
    {
      evidence: [{ path: "./src/cart.ts", quote: "number[]) {   return prices", claim: "-" }],
      tests: ["test/cart.test.ts::adds"],
    },
  ],
])("gives %s for %j", async (code, changes) => {
  expect(
    (await checkReply(project().task, JSON.stringify({ ...GOOD_PLAN, ...changes }))).error?.code,
  ).toBe(code);
});

test.each([
  [{ forbidden: ["**/secrets/"] }, "src/secrets/k.ts", "forbidden_path"],
  [{ forbidden: ["*.pem"] }, "src/key.pem", "forbidden_path"],
  [{ scope: ["src/**", "!src/gen"] }, "src/gen/x.ts", "out_of_scope"],
  [{ scope: ["src/**", "!src/gen"] }, "app/x.ts", "out_of_scope"],
  [{ scope: ["./"] }, "app/x.ts", undefined],
])("under %j, changing %s gives %s", async (globs, path, code) => {
  const plan = { root: makeRepository(workspace().cwd, FILES), ...SETTINGS, ...globs };
  const task = definePlanTask({ name: "plan", model: () => "", plan });
  expect(
    (await checkReply(task, JSON.stringify({ ...GOOD_PLAN, expected_files: [path] }))).error?.code,
  ).toBe(code);
});

const LAYOUTS = new TestIndex([
  "web/src/Cart.tsx",
  "web/src/Cart.spec.tsx",
  "web/src/__tests__/cart.ts",
  "api/test/cart.test.js",
  "web/test/ui.test.ts",
  "web/test/other.test.ts",

  "tests/unit/test_cart.py",
  "shop/cart_test.py",
  "tests/conftest.py",
  "blog/tests.py",
  "tests/test_shop.py",

  "pkg/cart/cart_test.go",
  "pkg/cart/flow_test.go",
  "pkg/tax/cart_test.go",
]);

test.each([
  [
    "web/src/Cart.tsx",
    ["web/src/Cart.spec.tsx", "web/src/__tests__/cart.ts", "api/test/cart.test.js"],
  ],
  ["web/src/ui/index.ts", ["web/test/ui.test.ts"]],
  ["shop/cart.py", ["shop/cart_test.py", "tests/unit/test_cart.py"]],
  ["shop/__init__.py", ["tests/test_shop.py"]],
  ["blog/views.py", ["blog/tests.py"]],
  ["pkg/cart/cart.go", ["pkg/cart/cart_test.go", "pkg/cart/flow_test.go"]],
  ["web/src/new.ts", []],
])("the tests of %s", (path, tests) => {
  expect(LAYOUTS.relatedTo(path, () => true)).toEqual(tests);
});
