import type { PrepareCall, Prepared, ProposeCall } from "../contract/calls.ts";
import { type Fault, fault } from "../contract/faults.ts";
import type { Part, RequestBody } from "../contract/messages.ts";
import { estimateTokens } from "../contract/tokens.ts";
import { attachmentTokens } from "../models/attachment-tokens.ts";
import { digestOf } from "../support/digest.ts";
import { messageOf } from "../support/errors.ts";
import { toPrompt } from "../task/prompt.ts";
import type { AnyTask } from "../task/task.ts";
import { describeTask } from "./outline.ts";
import { writeRequest } from "./request.ts";
import type { Host } from "./serve.ts";

/** Chat templates wrap each message in a few tokens of their own. */
const TEMPLATE_TOKENS = 16;

/** Makes the prompt for an input, and estimates what the first request will take. */
export async function prepare(
  task: AnyTask,
  call: PrepareCall,
  host: Host,
): Promise<Prepared | Fault> {
  const parts = await requestParts(task, call, host);
  if ("kind" in parts) return parts;
  const { outline, prompt } = parts;
  const request = writeRequest(parts, { turns: [] }, { attempt: 1 });
  const { narrow } = task.definition;
  return {
    kind: "prepared",
    promptTokens: inputTokensOf(request) + estimateTokens([request.schema, outline.actions]),
    narrowed: await narrow?.(undefined, { input: call.input, signal: host.signal }),
    ...(!outline.templates && { messages: prompt, promptDigest: digestOf(prompt) }),
  };
}

/** A deliberately high estimate, in which a picture or a file does not count as the text of its bytes. */
export function inputTokensOf({ messages, tools }: RequestBody): number {
  const isAttachment = ({ type }: Part) => type === "image" || type === "file";
  const partTokens = (part: Part) =>
    isAttachment(part) ? attachmentTokens(part) : estimateTokens(part);
  return messages.reduce(
    (sum, { role, content }) =>
      typeof content === "string"
        ? sum + estimateTokens({ role, content })
        : content.reduce((tokens, part) => tokens + partTokens(part), sum),
    estimateTokens(tools) + TEMPLATE_TOKENS,
  );
}

/** What the run's task gives for its input. Where the task has been edited since, the record stands. */
export async function requestParts(
  task: AnyTask,
  { input, messages, digests }: Pick<ProposeCall, "input" | "messages" | "digests">,
  host: Host,
) {
  const current = describeTask(task);
  if (digests && digests.schema !== current.digests.schema) {
    return fault(
      "task_changed",
      `The schema or version of the task "${task.name}" has changed since the run began.`,
    );
  }
  const edited = digests && digests.outline !== current.digests.outline;
  const outline = edited ? await host.recordedOutline!(digests.outline) : current.outline;
  try {
    const recorded = edited && outline.templates && toPrompt(outline.templates);
    const prompt = messages ?? (await (recorded ? recorded(input) : task.promptFor(input)));
    return { outline, prompt, schema: task.schemaFor(input).json };
  } catch (error) {
    return fault("bad_task", `The request could not be written: ${messageOf(error)}`);
  }
}
