import type { Issue } from "../contract/outcome.ts";
import { compileJsonSchema } from "../validation/json-schema.ts";
import { unwrapped } from "../validation/mistaken-schema.ts";
import type { EvidenceAction } from "./definition.ts";

type ArgumentCheck = (args: unknown) => Issue[];

const checks = new WeakMap<EvidenceAction, ArgumentCheck>();

/** Throws a `UsageError` if the action's `parameters` are not a schema that can be checked. */
export function argumentCheckOf(action: EvidenceAction): ArgumentCheck {
  if (!checks.has(action)) {
    const parts = [{ type: "object" }, unwrapped(action.parameters ?? true)];
    const compiled = parts.map((part) => compileJsonSchema(part));
    checks.set(action, (args) => compiled.flatMap((errorsIn) => errorsIn(args)));
  }
  return checks.get(action)!;
}
