// Callers write a definition anew for each call. Building its task is half of the call's work, and a
// new model would have to find out again what its server refuses.
import { LRUCache } from "lru-cache";
import { toModel } from "../models/callable.ts";
import { isPlainObject } from "../support/json.ts";
import type { TaskDefinition } from "../task/definition.ts";
import { buildTask } from "../task/task.ts";

/** A larger definition, or one that holds itself, is built each time. */
const MOST_PARTS = 10_000;
const CACHE = { max: 100, maxSize: 4 * 1024 * 1024 };

const identities = new WeakMap<object, number>();
let identitiesGiven = 0;

/** A `toModel` that gives the same model for the same definition, whatever task it is for. */
export const sharingModels = () => reusing(toModel, ({ keyVariables }) => keyVariables);

const modelFor = sharingModels();

export const recentTask = reusing(
  (definition: TaskDefinition, source: string) => buildTask(definition, source, { modelFor }),
  ({ models }) => models.flatMap(({ keyVariables }) => keyVariables),
);

/** Gives what `build` made of earlier arguments, if their data is equal and their functions and keys are the same. */
function reusing<Args extends unknown[], Built>(
  build: (...args: Args) => Built,
  keyVariablesOf: (built: Built) => string[],
): (...args: Args) => Built {
  const recent = new LRUCache<string, { built: Built; secrets: string }>({
    ...CACHE,
    sizeCalculation: (_entry, key) => key.length,
  });
  const secretsOf = (built: Built) =>
    JSON.stringify(keyVariablesOf(built).map((name) => process.env[name]));
  return (...args) => {
    const key = keyOf(args);
    if (key === undefined) return build(...args);
    const known = recent.get(key);
    if (known && known.secrets === secretsOf(known.built)) return known.built;
    // The caller may go on to change its objects.
    const built = build(...(copyOf(args) as Args));
    recent.set(key, { built, secrets: secretsOf(built) });
    return built;
  };
}

/** Some libraries' schemas and models are plain objects too, but are more than their data. */
function isData(value: unknown): value is Record<string, unknown> {
  return isPlainObject(value) && !("~standard" in value) && !("doGenerate" in value);
}

function keyOf(args: unknown[]): string | undefined {
  const parts: unknown[] = [args];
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
