import { hash } from "node:crypto";
import type { Invalid } from "../contract/calls.ts";
import { clipIssue, type Problem } from "../contract/issue.ts";
import { MAX_ERRORS, MAX_QUOTED_BYTES } from "../contract/sizes.ts";
import { canonical, isCompound, type Json, jsonBytes } from "../support/json.ts";
import { clip } from "../support/text.ts";
import type { AnyTask } from "../task/task.ts";
import { asPatch } from "../validation/patch.ts";
import type { Schema } from "../validation/schema.ts";
import { wrongFieldsOf } from "../validation/wrong-fields.ts";

/** A rejected reply with all that its repair needs. `value` is given if one could be read. */
export function invalid(
  { task, schema }: { task: AnyTask; schema: Schema },
  problems: Problem[],
  text: string,
  value?: Json,
): Invalid {
  // A value that itself looks like a patch could not be told from one.
  const patchable =
    isCompound(value) && !task.toolbox && !asPatch(value) && jsonBytes(value) <= MAX_QUOTED_BYTES;
  const { evidence } = task.definition;
  return {
    kind: "invalid",
    // A path must mean the same to the model as it does here, so it sees the value itself.
    reply: patchable ? JSON.stringify(value) : quotable(text),
    digest: digestOfAnswer(task, text, value),
    patchable,
    ...(patchable && wrongFieldsOf(problems, { value: value as Json, schema: schema.json })),
    errors: problems.slice(0, MAX_ERRORS + 1).map(clipIssue),
    offer: evidence?.find(({ offeredFor }) => offeredFor.includes(problems[0]!.code))?.name,
  };
}

/** The same for the same answer, however it is spelt. The text of tool calls leaves out their ids. */
export function digestOfAnswer(task: AnyTask, text: string, value?: Json): string {
  const meaning = value === undefined || task.toolbox ? text.trim() : canonical(value);
  return hash("sha256", meaning, "base64url").slice(0, 12);
}

/** One character can take six bytes of JSON. */
function quotable(text: string): string {
  return jsonBytes(text) <= MAX_QUOTED_BYTES ? text : clip(text, Math.floor(MAX_QUOTED_BYTES / 6));
}
