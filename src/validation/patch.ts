import patch, { type Operation } from "fast-json-patch";
import { issue } from "../contract/issue.ts";
import type { Issue } from "../contract/outcome.ts";
import { MAX_BYTES, MAX_DEPTH } from "../contract/sizes.ts";
import { isObject, type Json, jsonBytes } from "../support/json.ts";
import { quote } from "../support/text.ts";
import { keysOf, valueAt } from "./pointer.ts";

const MAX_OPERATIONS = 200;
const OPERATIONS = new Set(["add", "remove", "replace", "move", "copy", "test"]);

/** The operations of whatever is meant as an RFC 6902 patch, well formed or not. */
export function asPatch(value: Json): Operation[] | undefined {
  const operations = [value].flat();
  const isOperation = (each: unknown) => isObject(each) && "op" in each && "path" in each;
  return operations.length === 0 || operations.some(isOperation)
    ? (operations as unknown as Operation[])
    : undefined;
}

/** Applies a patch to the JSON text of the last value. */
export function applyPatch(
  json: string,
  operations: Operation[],
): { value: Json } | { error: Issue } {
  let value = JSON.parse(json) as Json;
  for (const [index, operation] of operations.entries()) {
    try {
      if (index === MAX_OPERATIONS)
        throw new Error(`a patch may have ${MAX_OPERATIONS} operations`);
      if (!OPERATIONS.has(operation?.op) || typeof operation.path !== "string") {
        throw new Error(
          `each operation needs a path, and an op out of ${[...OPERATIONS].join(", ")}`,
        );
      }
      checkPaths(value, operation);
      value = patch.applyOperation(value, structuredClone(operation), true).newDocument;
      if (operation.op === "copy" && jsonBytes(value) > MAX_BYTES)
        throw new Error("the value grows past 1 MB");
    } catch (error) {
      const why = (error as Error).message.split("\n")[0];
      const message = `The patch operation ${quote(operation, 200)} cannot be applied: ${why}.`;
      return { error: issue("patch_invalid", message) };
    }
  }
  if (depthOf(value) <= MAX_DEPTH) return { value };
  return {
    error: issue("too_deep", `The patched value nests more than ${MAX_DEPTH} levels deep.`),
  };
}

/** The library follows inherited members, such as `toString`, as if the value had them. */
function checkPaths(value: Json, operation: Operation): void {
  const { op, path } = operation;
  const mustExist = ["add", "move", "copy"].includes(op)
    ? [path.slice(0, Math.max(path.lastIndexOf("/"), 0))]
    : [path];
  if ("from" in operation) mustExist.push(operation.from);
  if (keysOf(path).includes("__proto__")) throw new Error("a path may not name __proto__");
  const absent = mustExist.find((pointer) => valueAt(value, pointer) === undefined);
  if (absent !== undefined) throw new Error(`there is nothing at ${absent}`);
}

function depthOf(value: Json, depth = 0): number {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return depth;
  return Object.values(value).reduce<number>(
    (deepest, member) => Math.max(deepest, depthOf(member, depth + 1)),
    depth + 1,
  );
}
