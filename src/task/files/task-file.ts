import { dirname, extname, resolve } from "node:path";
import type { SchedulerSpec } from "../../schedulers/definition.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { isObject } from "../../support/json.ts";
import { parseOrExplain } from "../../support/parse.ts";
import { readAll } from "../../support/text-file.ts";
import { valueAt } from "../../validation/pointer.ts";
import { refuseSlipsIn } from "../../validation/slips.ts";
import { taskFileSchema } from "../definition-schema.ts";
import type { TaskDefinition } from "../definition.ts";
import { type AnyTask, buildTask } from "../task.ts";

/** Loads the tasks of a YAML or JSON file, or those that a TypeScript or JavaScript module exports. */
export async function loadTasks(path: string): Promise<AnyTask[]> {
  if (/^\.[cm]?[jt]s$/i.test(extname(path))) return importTasks(path);
  const data = withoutEmptySections(await readData(path));
  requireQuotedTemplates(data, path);
  const { $schema: _hint, plan, ...file } = parseOrExplain(taskFileSchema, data, path);
  if (isObject(file.schema)) refuseSlipsIn(file.schema, `${path}: schema`);
  const beside = (other: string) => resolve(dirname(path), other);
  const definition = {
    ...file,
    schema:
      typeof file.schema === "string"
        ? await readData(beside(file.schema), `${path}: schema`)
        : file.schema,
    scheduler: file.scheduler && (await anchored(file.scheduler, beside, path)),
  } as TaskDefinition;
  const build = (whole: TaskDefinition) => [buildTask(whole, path, { resolveFrom: beside(".") })];
  if (!plan) return build(definition);
  const { planDefinition } = await import("../plans/plan-task.ts");
  const planned = { ...definition, plan: { ...plan, root: beside(plan.root) } };
  return build(planDefinition(planned, path) as TaskDefinition);
}

/** YAML reads a section whose lines are all commented out as null. */
function withoutEmptySections(data: unknown): unknown {
  return isObject(data)
    ? Object.fromEntries(Object.entries(data).filter(([, part]) => part !== null))
    : data;
}

/** YAML reads a bare `{{input}}` as a map inside a map. */
function requireQuotedTemplates(data: unknown, path: string): void {
  const field = ["prompt", "system", "messages"].find(
    (name) => isObject(data) && isObject(data[name]),
  );
  if (field)
    throw new UsageError(
      `${path}: ${field}: expected text; put quotes round text that begins with {{`,
    );
}

/** Paths in a task file are relative to the file, wherever the command runs. */
async function anchored(
  spec: SchedulerSpec,
  beside: (path: string) => string,
  source: string,
): Promise<SchedulerSpec> {
  switch (spec.type) {
    case "http":
      return spec;
    case "local":
      return {
        ...spec,
        cwd: beside(spec.cwd ?? "."),
        directory: spec.directory && beside(spec.directory),
      };
    case "slurm":
      return { ...spec, cwd: beside(spec.cwd ?? "."), script: beside(spec.script) };
    case "kubernetes": {
      const { manifest, kubeconfig } = spec;
      return {
        ...spec,
        manifest: (await readManifest(manifest, beside, source)) as typeof manifest,
        kubeconfig: kubeconfig && beside(kubeconfig),
      };
    }
  }
}

/** A manifest means what it means to kubectl, so one inside the task file is read a second time. */
async function readManifest(
  manifest: unknown,
  beside: (path: string) => string,
  taskPath: string,
): Promise<unknown> {
  const { parseAsKubectl } = await import("./kubectl-yaml.ts");
  const source = `${taskPath}: scheduler.manifest`;
  if (typeof manifest === "string") return readData(beside(manifest), source, parseAsKubectl);
  return valueAt(await readData(taskPath, source, parseAsKubectl), "/scheduler/manifest");
}

/** JSON is YAML, so one parser reads both. */
async function parseYaml(text: string): Promise<unknown> {
  const { parse } = await import("yaml");
  return parse(text, { merge: true, logLevel: "error" });
}

async function readData(
  path: string,
  source = path,
  parse: (text: string) => unknown = parseYaml,
): Promise<unknown> {
  const text = await readAll({ path, name: source });
  try {
    return await parse(text);
  } catch (error) {
    throw new UsageError(`${source}: ${firstLine(error).replace(/:$/, "")}`);
  }
}

async function importTasks(path: string): Promise<AnyTask[]> {
  // The loader would garble a file that is not UTF-8 without a word.
  await readAll({ path, name: path });
  const { createJiti } = await import("jiti");
  let exported: unknown[];
  try {
    exported = Object.values(
      await createJiti(import.meta.url).import<object>(resolve(path)),
    ).flat();
  } catch (error) {
    throw new UsageError(`${path}: ${firstLine(error)}`);
  }
  const tasks = new Set(
    exported.filter((each) => isObject(each) && "definition" in each && "schemaFor" in each),
  );
  if (tasks.size === 0)
    throw new UsageError(`${path}: exports no task; add "export default defineTask({...})"`);
  return [...tasks] as AnyTask[];
}

const firstLine = (error: unknown) => messageOf(error).split("\n")[0]!;
