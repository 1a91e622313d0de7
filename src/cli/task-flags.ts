import { existsSync } from "node:fs";
import { extname } from "node:path";
import { limitsSchema, type SomeLimits, someLimitsSchema } from "../contract/limits.ts";
import { isModelSpec } from "../models/callable.ts";
import type { ModelSpec } from "../models/providers.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { defined } from "../support/json.ts";
import { parseOrExplain } from "../support/parse.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { loadTasks } from "../task/files/task-file.ts";
import { type AnyTask, buildTask, requireRunnable } from "../task/task.ts";
import { slipsIn } from "../validation/slips.ts";
import { isStandardSchema } from "../validation/standard-schema.ts";
import { note } from "./output.ts";

export interface TaskFlags
  extends
    SomeLimits,
    Pick<TaskDefinition, "maxOutputTokens" | "repair">,
    Partial<Omit<ModelSpec, "name">> {
  name?: string;
  model?: string;
}

export const flagName = (field: string) =>
  `--${field.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

function limitFlags(flags: TaskFlags): SomeLimits {
  const limits = defined(
    Object.fromEntries(limitsSchema.keyof().options.map((field) => [field, flags[field]])),
  );
  for (const [field, value] of Object.entries(limits)) {
    parseOrExplain<unknown>(
      someLimitsSchema.shape[field as keyof SomeLimits],
      value,
      flagName(field),
    );
  }
  return limits;
}

/** The tasks of a file as the flags edit them. */
export async function loadEdited(path: string, flags: TaskFlags): Promise<AnyTask[]> {
  const limits = limitFlags(flags);
  const all = await loadTasks(path);
  const tasks = all.filter(({ name }) => name === (flags.name ?? name));
  if (tasks.length === 0)
    throw new UsageError(`--name: ${path} has no task "${flags.name}"; it has ${namesOf(all)}`);
  for (const task of tasks) noteMisspellings(task, path);
  const settings = defined({ maxOutputTokens: flags.maxOutputTokens, repair: flags.repair });
  if (Object.keys({ ...limits, ...settings, ...modelFlags(flags) }).length === 0) return tasks;
  return tasks.map(({ definition, resolveFrom }) =>
    buildTask(
      {
        ...definition,
        ...settings,
        model: editedModel(definition.model, flags),
        limits: { ...definition.limits, ...limits },
      },
      `${path} with these flags`,
      { resolveFrom },
    ),
  );
}

/** A schema from another file or a module may be a third party's, which its user cannot correct. */
function noteMisspellings(task: AnyTask, path: string): void {
  const { schema } = task.definition;
  if (schema === undefined || isStandardSchema(schema)) return;
  for (const slip of slipsIn(task.schemaFor(undefined).json))
    note(`mendloop: ${path}: schema: ${slip}`);
}

export async function loadOne(path: string, flags: TaskFlags): Promise<AnyTask> {
  const tasks = await loadEdited(path, flags);
  if (tasks.length > 1)
    throw new UsageError(`${path}: it exports ${namesOf(tasks)}; choose one with --name`);
  return tasks[0]!;
}

const namesOf = (tasks: AnyTask[]) => tasks.map(({ name }) => name).join(", ");
const modelFlags = ({ model, provider, baseUrl, apiKeyEnv }: TaskFlags) =>
  defined({ name: model, provider, baseUrl, apiKeyEnv });

export function editedModel(
  model: TaskDefinition["model"],
  flags: TaskFlags,
): TaskDefinition["model"] {
  const edits = modelFlags(flags);
  if (Object.keys(edits).length === 0) return model;
  // One provider's address and key must never be used for another.
  const same = isModelSpec(model) && (edits.provider ?? model.provider) === model.provider;
  if (!same) return { provider: "openai-compatible", ...edits } as ModelSpec;
  const { price: _price, ...unpriced } = model as ModelSpec & { price?: unknown };
  return { ...((edits.name ?? model.name) === model.name ? model : unpriced), ...edits };
}

/** The model as another address serves it. Its key goes only to the server that the task names. */
export function modelAt(model: TaskDefinition["model"], baseUrl: string): TaskDefinition["model"] {
  const originOf = (url: string) => URL.parse(url)?.origin;
  if (isModelSpec(model) && model.baseUrl && originOf(model.baseUrl) === originOf(baseUrl))
    return { ...model, baseUrl };
  return { provider: "openai-compatible", name: "", baseUrl };
}

/** What a command that starts runs needs: a task to serve itself, or a name for running workers. */
interface Target {
  name: string;
  /** Absent only where running workers were given a bare name. */
  task?: AnyTask;
  /** For each request. A task that is served here has them built in instead. */
  limits?: SomeLimits;
  serve: { tasks: AnyTask[] } | { taskQueue: string };
}

export async function targetOf(
  path: string,
  flags: TaskFlags & { taskQueue?: string },
): Promise<Target> {
  const { taskQueue } = flags;
  if (taskQueue === undefined) {
    if (extname(path) === "" && !existsSync(path))
      throw new UsageError(
        `${path}: there is no such file; to start a worker's task by name, add --task-queue`,
      );
    const task = await loadOne(path, flags);
    await requireUsable(task, path);
    return { name: task.name, task, serve: { tasks: [task] } };
  }
  const fixed = (
    ["model", "provider", "baseUrl", "apiKeyEnv", "maxOutputTokens", "repair"] as const
  ).find((field) => flags[field] !== undefined);
  if (fixed)
    throw new UsageError(
      `${flagName(fixed)}: with --task-queue the task lives on the workers; give this flag to them`,
    );
  const isFile =
    /^\.(ya?ml|json|[cm]?[jt]s)$/i.test(extname(path)) || (path.includes("/") && existsSync(path));
  const task = isFile ? await loadOne(path, { name: flags.name }) : undefined;
  return { name: task?.name ?? path, task, limits: limitFlags(flags), serve: { taskQueue } };
}

/** As `requireRunnable`, naming the task's file. */
export function requireUsable(task: AnyTask, path: string): Promise<void> {
  return requireRunnable(task).catch((error: unknown) => {
    throw new UsageError(`${path}: ${messageOf(error)}`);
  });
}
