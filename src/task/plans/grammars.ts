// Holds a plan's turn to what exists: real paths, and the criteria word for word. A quote stays free
// text, since a choice among real lines would turn an invented one into evidence.
import type { Narrowed } from "../../contract/calls.ts";
import type { JsonSchema } from "../../contract/messages.ts";
import type { Issue } from "../../contract/outcome.ts";
import { isObject } from "../../support/json.ts";
import { objectOf } from "../../support/object-schema.ts";
import { keysOf, valueAt } from "../../validation/pointer.ts";
import type { Project } from "./plan.ts";
import { isTestPath } from "./related-tests.ts";

/** A longer list costs more tokens than it saves, and some providers refuse it. */
const MOST_PATHS = 100;

const TEXT = { type: "string" };
const oneOf = (values: string[]) =>
  values.length > 0 && values.length <= MOST_PATHS ? { ...TEXT, enum: [...new Set(values)] } : TEXT;
const listOf = (items: JsonSchema, minItems = 1) => ({ type: "array", minItems, items });

/** `rejected` is absent before the first answer. Its value may have any shape. */
export async function planGrammars(
  project: Project,
  rejected?: { value: unknown; errors: Issue[] },
): Promise<Narrowed> {
  const named = (field: string) =>
    [valueAt(rejected?.value, field)]
      .flat()
      .map((entry) => valueAt(entry, "/path") ?? entry)
      .filter((path) => typeof path === "string")
      .map((path) => project.fileOf(path));
  const planned = named("/expected_files").filter((path) => project.inScope(path));
  const readable = await readablePaths(project, [...planned, ...named("/evidence")]);
  const { acceptance } = project.bounds;
  const wrong = new Set(rejected?.errors.map(({ path }) => keysOf(path)[0]));
  const tests = wrong.has("tests") ? await testsOf(project, planned) : [];
  // A new test must also be among the files that the plan adds.
  if (wrong.has("tests") && tests.length === 0) wrong.add("expected_files");
  const sections = {
    summary: TEXT,
    expected_files: listOf(TEXT),
    tests: listOf(oneOf(tests)),
    evidence: listOf(objectOf({ path: oneOf(readable), quote: TEXT, claim: TEXT })),
    acceptance_checks: listOf(
      objectOf({ criterion: oneOf(acceptance), check: TEXT }),
      acceptance.length,
    ),
  };
  // A model that writes the whole plan again spoils parts that were right.
  const fields = Object.entries(sections)
    .filter(([key]) => wrong.has(key))
    .map(([key, schema]) => ({ key, path: `/${key}`, schema }));
  const mendable = isObject(rejected?.value) && fields.length === wrong.size;
  return {
    answer: objectOf(sections),
    fields: mendable ? fields : undefined,
    actions: {
      read_file: objectOf({ path: oneOf(readable), from_line: { type: "integer", minimum: 1 } }, [
        "path",
      ]),
      read_acceptance: { ...objectOf({}), additionalProperties: false },
      related_tests: objectOf({ path: oneOf([...planned, ...readable]) }),
    },
  };
}

/** All that may be read. In a larger repository, those in scope and those that the plan names. */
async function readablePaths(project: Project, named: string[]): Promise<string[]> {
  const { files } = await project.repository.listing();
  const all = await project.files(MOST_PATHS + 1);
  if (all.length <= MOST_PATHS) return all;
  const inScope = await project.files(MOST_PATHS + 1, (path) => project.inScope(path));
  const real = named.filter((path) => files.has(path) && !project.forbids(path));
  return [...new Set([...real, ...inScope])];
}

/** None if a planned file has no test, as the plan must then be free to name a new one. */
async function testsOf(project: Project, planned: string[]): Promise<string[]> {
  const { tests } = await project.repository.listing();
  const related = planned.map((file) =>
    isTestPath(file) ? [file] : tests.relatedTo(file, (test) => !project.forbids(test)),
  );
  return related.some((each) => each.length === 0) ? [] : related.flat();
}
