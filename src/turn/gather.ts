import type { GatherCall, Gathered } from "../contract/calls.ts";
import { fault } from "../contract/faults.ts";
import { MAX_EVIDENCE_CHARS } from "../contract/sizes.ts";
import { clip } from "../support/text.ts";
import { argumentCheckOf } from "../task/evidence-arguments.ts";
import type { AnyTask } from "../task/task.ts";
import { forbidden } from "../validation/policy.ts";
import { withoutKeys } from "./redact.ts";
import type { Host } from "./serve.ts";

/** Runs one evidence action. */
export async function gather(
  task: AnyTask,
  { action, args, input }: GatherCall,
  { signal }: Host,
): Promise<Gathered> {
  const found = task.definition.evidence?.find(({ name }) => name === action);
  if (!found) return fault("bad_task", `The task has no evidence action named ${action}.`);
  const [error] = argumentCheckOf(found)(args);
  if (error)
    return {
      kind: "refused",
      text: `Nothing: the argument ${error.path} is wrong. ${error.message}`,
    };

  const result = await found.run(args as Record<string, unknown>, { input, signal });
  if (typeof result === "string")
    return { kind: "completed", text: clip(withoutKeys(result, task), MAX_EVIDENCE_CHARS) };
  if ("forbidden" in result) return forbidden(result.forbidden);
  return { kind: "refused", text: clip(withoutKeys(result.refused, task), MAX_EVIDENCE_CHARS) };
}
