// The order matters: the first error selects the evidence action.

import { issue } from "../../contract/issue.ts";
import type { Grounding, Issue } from "../../contract/outcome.ts";
import { isObject } from "../../support/json.ts";
import { quote } from "../../support/text.ts";
import { Source, squeeze } from "../../validation/passages.ts";
import type { Violation } from "../../validation/policy.ts";
import { type Quotation, ungrounded } from "../../validation/quotes.ts";
import type { Plan, Project } from "./plan.ts";
import { isTestPath } from "./related-tests.ts";

/** A quote such as `{` or `the` is in every file, and shows nothing. */
const SHORTEST_QUOTE = 6;
const UNGROUNDED = "evidence_ungrounded";

export const PLANNED_TEST_DIRECTIVE =
  "Pick one planned test path inside the allowed scope, put that same path in both `tests` and `expected_files`, and resubmit.";

export async function checkPlan(
  plan: Plan,
  project: Project,
): Promise<{ errors: Issue[]; grounding: Grounding }> {
  const unfound = await groundingErrors(plan, project);
  const total = plan.evidence.length;
  const unquoted = "Quote at least one existing file that the plan depends on.";
  const errors = [
    ...scopeErrors(plan, project),
    ...(total === 0 ? [issue("evidence_missing", unquoted, "/evidence")] : unfound),
    ...(await testErrors(plan, project)),
    ...acceptanceErrors(plan, project),
  ];
  return { errors, grounding: { verified: total - unfound.length, total } };
}

/** It runs before the schema, so it takes paths from a value of any shape. */
export async function forbiddenPath(
  value: unknown,
  project: Project,
): Promise<Violation | undefined> {
  if (!isObject(value)) return undefined;
  for (const field of ["expected_files", "tests", "evidence"]) {
    for (const [index, entry] of [value[field]].flat().entries()) {
      const [path, at] = isObject(entry)
        ? [entry.path, `/${field}/${index}/path`]
        : [entry, `/${field}/${index}`];
      const violation = typeof path === "string" && (await project.violationFor(path, at));
      if (violation) return violation;
    }
  }
  return undefined;
}

function scopeErrors(plan: Plan, project: Project): Issue[] {
  return plan.expected_files.flatMap((path, index) => {
    if (project.inScope(project.fileOf(path))) return [];
    const message = `${quote(path)} is not a file inside the allowed scope: ${project.scope}.`;
    return issue("out_of_scope", message, `/expected_files/${index}`);
  });
}

async function groundingErrors(plan: Plan, project: Project): Promise<Issue[]> {
  const sources = new Map<string, Source | undefined>();
  const errors: Issue[] = [];
  const quotations: Quotation[] = [];
  for (const [index, cited] of plan.evidence.entries()) {
    const file = project.fileOf(cited.path);
    if (!sources.has(file)) {
      const text = await project.repository.read(file);
      sources.set(file, text === undefined ? undefined : new Source(text));
    }
    const [source, text, at] = [sources.get(file), squeeze(cited.quote), `/evidence/${index}`];
    if (!source) {
      const message = `${quote(cited.path)} is not a tracked text file of the repository.`;
      errors.push(issue(UNGROUNDED, message, `${at}/path`));
    } else if (text.length < SHORTEST_QUOTE) {
      const message = `${quote(text)} is too short to show anything. Copy a whole line of ${file}.`;
      errors.push(issue(UNGROUNDED, message, `${at}/quote`));
    } else quotations.push({ text, path: `${at}/quote`, sources: [source], sourceName: file });
  }
  return [...errors, ...ungrounded(quotations, UNGROUNDED)];
}

async function testErrors(plan: Plan, project: Project): Promise<Issue[]> {
  const choices = "Name an existing test file, or a new one that is also listed in expected_files.";
  if (plan.tests.length === 0)
    return [issue("tests_missing", `The plan names no test. ${choices}`, "/tests")];
  const planned = new Set(plan.expected_files.map((path) => project.fileOf(path)));
  const errors: Issue[] = [];
  for (const [index, given] of plan.tests.entries()) {
    const path = project.fileOf(given);
    const known = planned.has(path) || (await project.repository.resolve(path)) !== undefined;
    if (known && isTestPath(path)) continue;
    const why = known ? "is not named or placed like a test" : "does not exist and is not planned";
    errors.push(issue("test_nonexistent", `${quote(given)} ${why}. ${choices}`, `/tests/${index}`));
  }
  return errors;
}

function acceptanceErrors(plan: Plan, { bounds: { acceptance } }: Project): Issue[] {
  const plain = (criterion: string) =>
    squeeze(criterion)
      .toLowerCase()
      .replaceAll(/^(\d+[.)]|-) |\.$/g, "");
  const checked = new Set(
    plan.acceptance_checks
      .filter(({ check }) => check.trim())
      .map(({ criterion }) => plain(criterion)),
  );
  return acceptance
    .filter((criterion) => !checked.has(plain(criterion)))
    .map((criterion) =>
      issue(
        "acceptance_missing",
        `No check is given for the criterion ${quote(criterion, 300)}.`,
        "/acceptance_checks",
      ),
    );
}
