// Tests import the source. Those that start the command need a build, which must never be stale.
import { execSync } from "node:child_process";
import { ROOT } from "./cli.ts";

const build = () =>
  void execSync("npx tsc --noCheck && node scripts/finish-build.js", {
    cwd: ROOT,
    stdio: "inherit",
  });

export default function setup(project) {
  build();
  project.onTestsRerun(build);
}
