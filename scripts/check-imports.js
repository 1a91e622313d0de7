// Imports run one way between the folders of src, and only some folders may know Temporal.
// usage: node scripts/check-imports.js [SRC]
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Each may import only those before it. A folder or top-level file that is not here is an error. */
const ORDER = `
  support contract loop validation/keywords validation validation/reader models schedulers task task/plans task/files tracing turn
  in-process local.ts
  temporal workflows/operation workflows/batch workflows activities runtime/embedded runtime runtime/history
  batch/files batch worker.ts client.ts analysis analysis/experiment analysis/views gateway testing cli
  index.ts`
  .trim()
  .split(/\s+/);
const FIRST_WITH_TEMPORAL = ORDER.indexOf("temporal");
/** What a workflow bundle starts from. It may reach no Node built-in, and no package but Temporal's. */
const SANDBOXED = /^(loop|workflows)\//;

const root = process.argv[2] ?? "src";
const rankOf = (file) => ORDER.indexOf(file.includes("/") ? dirname(file) : file);
const STATEMENT =
  /(?:^(?:import|export)( type)? [^;"=]*?from |^import |\b(?:import|require)\()"([^"]+)"/gm;
const imports = new Map(
  readdirSync(root, { recursive: true })
    .filter((file) => /\.c?ts$/.test(file))
    .map((file) => [
      file,
      Array.from(readFileSync(join(root, file), "utf8").matchAll(STATEMENT)).map(
        ([, typeOnly, name]) => ({
          typeOnly,
          target: name.startsWith(".") ? join(dirname(file), name) : name,
        }),
      ),
    ]),
);

const problems = [];
for (const [file, targets] of imports) {
  if (rankOf(file) === -1) problems.push(`${file} has no place in the order of folders`);
  for (const { target } of targets) {
    if (imports.has(target) && rankOf(target) > rankOf(file))
      problems.push(`${file} imports ${target}, which comes after it`);
    if (target.startsWith("@temporalio/") && rankOf(file) < FIRST_WITH_TEMPORAL)
      problems.push(`${file} imports ${target}, but must not know Temporal`);
  }
}

const bundled = new Set([...imports.keys()].filter((file) => SANDBOXED.test(file)));
for (const file of bundled) {
  for (const { target } of imports.get(file).filter(({ typeOnly }) => !typeOnly)) {
    if (imports.has(target)) bundled.add(target);
    else if (target !== "@temporalio/workflow")
      problems.push(`${file} is in the workflow bundle, and imports ${target}`);
  }
}

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
