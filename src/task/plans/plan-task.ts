import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { blaming, UsageError } from "../../support/errors.ts";
import { parseOrExplain } from "../../support/parse.ts";
import { toPolicy } from "../../validation/policy.ts";
import { planSchema } from "../definition-schema.ts";
import type { TaskDefinition } from "../definition.ts";
import { defineTask, type Task } from "../task.ts";
import { criteriaOf, planActions } from "./actions.ts";
import { boundsFor, checkPlaceholders } from "./bounds.ts";
import { checkPlan, forbiddenPath } from "./checks.ts";
import { planGrammars } from "./grammars.ts";
import { type Plan, type PlanSettings, planValueSchema, Project } from "./plan.ts";
import { Repository } from "./repository.ts";

const FILES_SHOWN = 100;
const REPLACED = ["prompt", "schema", "schemaFrom", "answerTool", "evidence", "tools"] as const;

export interface PlanTaskDefinition extends Omit<
  TaskDefinition<unknown, Plan>,
  (typeof REPLACED)[number]
> {
  plan: PlanSettings;
}

/** A task whose input is a goal and whose value is a plan, checked against a git repository. */
export function definePlanTask(definition: PlanTaskDefinition): Task<unknown, Plan> {
  return defineTask(planDefinition(definition, `task ${definition.name}`));
}

export function planDefinition(
  { plan, ...rest }: PlanTaskDefinition,
  source: string,
): TaskDefinition<unknown, Plan> {
  const clash = REPLACED.find((field) => (rest as TaskDefinition)[field] !== undefined);
  if (clash) throw new UsageError(`${source}: ${clash}: plan replaces it; remove one of the two`);
  const settings = parseOrExplain(planSchema, plan, `${source}: plan`);
  const root = resolve(settings.root);
  if (!existsSync(root) || !inGitRepository(root)) {
    throw new UsageError(
      `${source}: plan.root: ${root} is not a folder of a git repository; point it at one`,
    );
  }
  blaming(`${source}: plan`, () => checkPlaceholders(settings));
  const repository = new Repository(root);
  const projectFor = (input: unknown) => new Project(repository, boundsFor(settings, input));
  const ownPolicy = toPolicy(rest.policy);
  // The settings ride on the prompt function, where a task's fingerprint can see them.
  const prompt = Object.assign((input: unknown) => planPrompt(projectFor(input)), {
    toJSON: () => ({ ...settings, root }),
  });
  return {
    ...rest,
    prompt,
    schema: planValueSchema,
    answerTool: "finalize_plan",
    policy: async (value, { input }) => {
      const own = await ownPolicy(value, input);
      return own ? { ...own.error, hint: own.hint } : forbiddenPath(value, projectFor(input));
    },
    checks: [(value, { input }) => checkPlan(value, projectFor(input)), ...(rest.checks ?? [])],
    evidence: planActions(projectFor),
    narrow: (rejected, { input }) => planGrammars(projectFor(input), rejected),
  };
}

function inGitRepository(folder: string): boolean {
  return (
    existsSync(join(folder, ".git")) ||
    (dirname(folder) !== folder && inGitRepository(dirname(folder)))
  );
}

async function planPrompt(project: Project): Promise<string> {
  const { goal, forbidden } = project.bounds;
  const shown = await project.files(FILES_SHOWN, (path) => project.inScope(path));
  return [
    `Plan this change to a repository: ${typeof goal === "string" ? goal : JSON.stringify(goal ?? "")}`,
    `The plan may change only: ${project.scope}`,
    ...(forbidden.length > 0 ? [`It must not name or read: ${forbidden.join(", ")}`] : []),
    criteriaOf(project),
    `${shown.length === FILES_SHOWN ? "Some files" : "The files"} in scope:\n${shown.join("\n")}`,
  ].join("\n\n");
}
