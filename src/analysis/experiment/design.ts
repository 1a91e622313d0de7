// The arms of an experiment, each a variant of the task that differs in one thing.
import { hash } from "node:crypto";
import { UsageError } from "../../support/errors.ts";
import type { TaskDefinition } from "../../task/definition.ts";
import { type AnyTask, buildTask } from "../../task/task.ts";

const REPAIR_ARMS = {
  auto: "auto",
  fields: "fields",
  hint: "hint",
  feedback: "regenerate",
  resample: "resample",
  bare: "bare",
  patch: "patch",
} as const;
const EVIDENCE_ARMS = { "evidence-1": 1, "evidence-2": 2, "evidence-3": 3 };

export interface Design {
  task: AnyTask;
  arms: string[];
  models: string[];
  seed: number;
  /** Every variant, for a worker to serve. */
  variants: AnyTask[];
}

/** The variant of a model that makes first attempts has no arm. */
export const variantName = (
  { task, models }: Pick<Design, "task" | "models">,
  model: string,
  arm = "first",
) => `${task.name.slice(0, 70)}~${models.indexOf(model) + 1}~${arm}`;

export function designExperiment(
  task: AnyTask,
  models: Record<string, TaskDefinition["model"]>,
  seed: number,
  only?: string[],
): Design {
  if (task.limits.maxAttempts < 2)
    throw new UsageError("limits.maxAttempts: an experiment needs a repair; use at least 2");
  const available = [
    ...Object.keys(REPAIR_ARMS),
    ...(task.definition.evidence ? Object.keys(EVIDENCE_ARMS) : []),
  ];
  const unknown = only?.find((arm) => !available.includes(arm));
  if (unknown)
    throw new UsageError(
      `--arms: there is no arm "${unknown}"; the arms are ${available.join(", ")}`,
    );
  const design = {
    task,
    arms: available.filter((arm) => only?.includes(arm) ?? true),
    models: Object.keys(models),
    seed,
  };

  const variant = (label: string, arm?: string) => {
    const actions =
      EVIDENCE_ARMS[arm as keyof typeof EVIDENCE_ARMS] ?? task.limits.maxEvidenceActions;
    const definition = {
      ...task.definition,
      name: variantName(design, label, arm),
      model: models[label]!,
      repair: REPAIR_ARMS[arm as keyof typeof REPAIR_ARMS] ?? "regenerate",
      goesOnElsewhere: arm ? undefined : true,
      // An arm measures one model, so no other may take over.
      fallback: undefined,
      // One failure is forked into many runs, so none of them may send a job.
      limits: {
        ...task.limits,
        maxDispatches: 0,
        maxEvidenceActions: actions,
        ...(!arm && { maxAttempts: 1 }),
      },
    } satisfies TaskDefinition;
    return buildTask(definition, `task ${task.name}`, { resolveFrom: task.resolveFrom });
  };
  return {
    ...design,
    variants: design.models.flatMap((label) => [
      variant(label),
      ...design.arms.map((arm) => variant(label, arm)),
    ]),
  };
}

/** Shuffled for each item, so that no arm always meets a cold cache or a busy server. */
export function armOrder({ arms, seed }: Design, item: string): string[] {
  const rank = (arm: string) => hash("sha256", JSON.stringify([seed, item, arm]));
  return arms.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
}
