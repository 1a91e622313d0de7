// Words what a turn asks after the task's own prompt. The loop does this, so that the words are on
// record before they are sent. Earlier replies and tool calls go back as plain text, never as tool
// turns: providers reject malformed arguments, empty content and unanswered calls.
import type { Evidence, FollowUp, Rejection, Transcript } from "../contract/calls.ts";
import type { Message } from "../contract/messages.ts";
import { JOB_TOOL } from "../contract/names.ts";
import type { Step } from "../contract/outcome.ts";
import type { RepairStyle } from "../contract/pinned.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { quote } from "../support/text.ts";

/** Below this length, writing the value again costs little more than writing a patch. */
const PATCH_FROM_CHARS = 600;
const PATCH_UP_TO_ERRORS = 5;

export function followUpFor(
  style: RepairStyle,
  { rejection, evidence, sent, mayGather }: Transcript & { mayGather: boolean },
): FollowUp {
  const receipts = sent.flatMap(receiptTurns);
  const repair = rejection && strategyFor(style, rejection);
  if (!rejection || repair === "resample") return { repair, turns: receipts };
  const action = mayGather && repair !== "bare" ? rejection.offer : undefined;
  const content =
    repair === "bare"
      ? "That was invalid. Answer again."
      : [errorList(rejection), ...evidence.map(finding), nextMove(style, repair, action)].join(
          "\n\n",
        );
  return { repair, action, quotesReply: true, turns: [{ role: "user", content }, ...receipts] };
}

function strategyFor(
  { repair, answerTool, offersJobTool }: RepairStyle,
  { patchable, reply, stored, errors }: Rejection,
): Step["repair"] {
  if (repair === "patch") return patchable ? "patch" : "regenerate";
  if (repair !== "auto") return repair;
  const few = errors.length <= PATCH_UP_TO_ERRORS && errors.every(({ path }) => path !== "");
  const long = (stored?.bytes ?? reply.length) >= PATCH_FROM_CHARS;
  const usesTools = answerTool !== undefined || offersJobTool;
  return patchable && few && long && !usesTools ? "patch" : "regenerate";
}

function errorList({ errors }: Rejection): string {
  const lines = errors
    .slice(0, MAX_ERRORS)
    .map(({ path, code, message }) => `- ${path || "the whole reply"} (${code}): ${message}`);
  if (errors.length > MAX_ERRORS) lines.push("- There are more errors of these kinds.");
  return `That answer was rejected:\n${lines.join("\n")}`;
}

function finding({ action, args, text }: Evidence): string {
  return `You called ${action} with ${quote(args, 300)}. It returned:\n${text}`;
}

function nextMove({ answerTool }: RepairStyle, repair: Step["repair"], action?: string): string {
  const revise =
    repair === "patch"
      ? 'reply with only an RFC 6902 JSON Patch that fixes these errors in your answer, in the form [{"op": "replace", "path": "/field", "value": ...}]. Use "add" for a missing field and "remove" for an unwanted one'
      : answerTool
        ? `call ${answerTool} with the whole corrected answer`
        : "reply with the whole corrected JSON value and nothing else";
  return action
    ? `You may call ${action} first, and no other tool. Otherwise ${revise}.`
    : `Now ${revise}.`;
}

function receiptTurns({ job, receipt }: Transcript["sent"][number]): Message[] {
  return [
    { role: "assistant", content: `I called ${JOB_TOOL} with ${job}` },
    {
      role: "user",
      content: `That job was dispatched. Receipt: ${quote(receipt ?? null, 2200)}\nGo on, and do not dispatch it again.`,
    },
  ];
}
