import { readFile } from "node:fs/promises";
import { dirname, extname, resolve } from "node:path";
import type { SchedulerSpec } from "../../schedulers/definition.ts";
import { messageOf, UsageError } from "../../support/errors.ts";
import { isObject } from "../../support/json.ts";
import { parseOrExplain } from "../../support/parse.ts";
import { taskFileSchema } from "../definition-schema.ts";
import type { TaskDefinition } from "../definition.ts";
import { type AnyTask, buildTask } from "../task.ts";

/** Loads the tasks of a YAML or JSON file, or those that a TypeScript or JavaScript module exports. */
export async function loadTasks(path: string): Promise<AnyTask[]> {
  if (/^\.[cm]?[jt]s$/i.test(extname(path))) return importTasks(path);
  const data = withoutEmptySections(await readData(path));
  requireQuotedTemplates(data, path);
  const { $schema: _hint, plan, ...file } = parseOrExplain(taskFileSchema, data, path);
  const beside = (other: string) => resolve(dirname(path), other);
  const definition = {
    ...file,
    schema:
      typeof file.schema === "string"
        ? await readData(beside(file.schema), `${path}: schema`)
        : file.schema,
    scheduler: file.scheduler && (await anchored(file.scheduler, beside, path)),
  } as TaskDefinition;
  if (!plan) return [buildTask(definition, path)];
  const { planDefinition } = await import("../plans/plan-task.ts");
  return [
    buildTask(
      planDefinition({ ...definition, plan: { ...plan, root: beside(plan.root) } }, path),
      path,
    ),
  ];
}

/** YAML reads a section whose lines are all commented out as null. */
function withoutEmptySections(data: unknown): unknown {
  return isObject(data)
    ? Object.fromEntries(Object.entries(data).filter(([, part]) => part !== null))
    : data;
}

/** YAML reads a bare `{{input}}` as a map inside a map. */
function requireQuotedTemplates(data: unknown, path: string): void {
  const field = ["prompt", "system"].find((name) => isObject(data) && isObject(data[name]));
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
      const read =
        typeof manifest === "string"
          ? await readData(beside(manifest), `${source}: scheduler.manifest`)
          : manifest;
      return {
        ...spec,
        manifest: read as typeof manifest,
        kubeconfig: kubeconfig && beside(kubeconfig),
      };
    }
  }
}

/** JSON is YAML, so one parser reads both. */
async function readData(path: string, source = path): Promise<unknown> {
  const { parse } = await import("yaml");
  try {
    return parse(await readFile(path, "utf8"), { merge: true, logLevel: "error" });
  } catch (error) {
    throw new UsageError(`${source}: ${firstLine(error).replace(/:$/, "")}`);
  }
}

async function importTasks(path: string): Promise<AnyTask[]> {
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
