// Callers write a definition anew for each call, and building its task is half of the call's work.
import { LRUCache } from "lru-cache";
import { isPlainObject } from "../support/json.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { type AnyTask, buildTask } from "../task/task.ts";

/** A larger definition, or one that holds itself, is built each time. */
const MOST_PARTS = 10_000;

const recent = new LRUCache<string, { task: AnyTask; secrets: string }>({
  max: 100,
  maxSize: 4 * 1024 * 1024,
  sizeCalculation: (_entry, key) => key.length,
});
const identities = new WeakMap<object, number>();
let identitiesGiven = 0;

/** The task of an earlier definition, if its data is equal and its functions and keys are the same. */
export function recentTask(definition: TaskDefinition, source: string): AnyTask {
  const key = keyOf(definition);
  if (key === undefined) return buildTask(definition, source);
  const known = recent.get(key);
  if (known && known.secrets === secretsOf(known.task)) return known.task;
  // The caller may go on to change its objects.
  const task = buildTask(copyOf(definition) as TaskDefinition, source);
  recent.set(key, { task, secrets: secretsOf(task) });
  return task;
}

function secretsOf({ models }: AnyTask): string {
  const variables = models.flatMap(({ keyVariables }) => keyVariables);
  return JSON.stringify(variables.map((name) => process.env[name]));
}

/** Some libraries' schemas and models are plain objects too, but are more than their data. */
function isData(value: unknown): value is Record<string, unknown> {
  return isPlainObject(value) && !("~standard" in value) && !("doGenerate" in value);
}

function keyOf(definition: TaskDefinition): string | undefined {
  const parts: unknown[] = [definition];
  let key = "";
  for (const part of parts) {
    const inner = Array.isArray(part) ? part : isData(part) ? Object.values(part) : [];
    if (parts.length + inner.length > MOST_PARTS) return undefined;
    parts.push(...inner);
    key += `${labelOf(part)} `;
  }
  return key;
}

function labelOf(part: unknown): string {
  if (typeof part === "string") return JSON.stringify(part);
  if (Array.isArray(part)) return `list:${part.length}`;
  if (isData(part)) return JSON.stringify(Object.keys(part));
  if (Object(part) !== part) return `${typeof part}:${String(part)}`;
  if (!identities.has(part as object)) identities.set(part as object, (identitiesGiven += 1));
  return `#${identities.get(part as object)}`;
}

function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (!isData(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copyOf(member)]));
}
