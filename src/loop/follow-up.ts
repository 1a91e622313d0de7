// Words what a turn asks after the task's own prompt. The loop does this, so that the words are on
// record before they are sent. Earlier replies and tool calls go back as plain text, never as tool
// turns: providers reject malformed arguments, empty content and unanswered calls.
import type {
  Evidence,
  FollowUp,
  Narrowed,
  Rejection,
  Transcript,
  WrongField,
} from "../contract/calls.ts";
import type { Message } from "../contract/messages.ts";
import { JOB_TOOL } from "../contract/names.ts";
import type { Issue } from "../contract/outcome.ts";
import type { Repair, RepairStyle } from "../contract/pinned.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { quote } from "../support/text.ts";
import { fieldsGrammar, PATCH_KEY, patchGrammar } from "./grammars.ts";
import { strategyFor } from "./strategy.ts";

interface Situation extends Transcript {
  mayGather: boolean;
  /** For the first attempt. A rejection has its own. */
  narrowed?: Narrowed;
}

export function followUpFor(style: RepairStyle, situation: Situation): FollowUp {
  const { rejection, sent } = situation;
  const followUp = rejection ? repairOf(rejection, style, situation) : firstLook(style, situation);
  return { ...followUp, turns: [...followUp.turns, ...sent.flatMap(receiptTurns)] };
}

/** Before its first answer, the model may use the action that the task offers first. */
function firstLook(style: RepairStyle, { mayGather, evidence, narrowed }: Situation): FollowUp {
  const action = mayGather ? style.firstAction : undefined;
  const next = action
    ? `Call ${action} first if you need to, and no other tool. Otherwise answer.`
    : "Now answer.";
  const turns = action || evidence.length > 0 ? said(...evidence.map(finding), next) : [];
  return { action, ...heldTo(narrowed, action), turns };
}

function repairOf(rejection: Rejection, style: RepairStyle, situation: Situation): FollowUp {
  const repair = strategyFor(style, rejection);
  const { errors, fields, narrowed } = rejection;
  if (repair === "resample") return { repair, turns: [] };
  const quotesReply = repair !== "hint" && errors[0]?.code !== "runaway";
  if (repair === "bare")
    return { repair, quotesReply, turns: said("That was invalid. Answer again.") };

  const action = situation.mayGather ? rejection.offer : undefined;
  const revise = revision(repair, style, fields);
  const turns = said(
    `${quotesReply ? "That answer" : "An earlier answer to this"} was rejected:\n${errorList(errors, repair === "fields" ? fields : [])}`,
    ...situation.evidence.map(finding),
    action
      ? `You may call ${action} first, and no other tool. Otherwise ${revise}.`
      : `Now ${revise}.`,
  );
  const edits =
    repair === "fields" ? fieldsGrammar(fields!) : repair === "patch" && patchGrammar(fields);
  const grammar = heldTo(edits ? { ...narrowed, answer: edits } : narrowed, action);
  return { repair, action, quotesReply, ...grammar, turns };
}

function heldTo(narrowed: Narrowed | undefined, action?: string): Partial<FollowUp> {
  if (!narrowed) return {};
  const parameters = action === undefined ? undefined : narrowed.actions?.[action];
  return { schema: narrowed.answer, parameters, forcesTool: true };
}

const said = (...paragraphs: string[]): Message[] => [
  { role: "user", content: paragraphs.join("\n\n") },
];

/** An error in one of `fields` also says which answers that field may have. */
function errorList(errors: Issue[], fields: WrongField[] = []): string {
  const lines = errors.slice(0, MAX_ERRORS).map(({ path, code, message }) => {
    const { allowed } = fields.find((each) => each.path === path) ?? {};
    return `- ${path || "the whole reply"} (${code}): ${message}${choices(allowed, message)}`;
  });
  if (errors.length > MAX_ERRORS) lines.push("- There are more errors of these kinds.");
  return lines.join("\n");
}

function choices(allowed: WrongField["allowed"], message: string): string {
  if (allowed?.length === 0) return " Give null.";
  const values = allowed?.map((value) => JSON.stringify(value)) ?? [];
  return values.some((value) => !message.includes(value))
    ? ` Give one of ${values.join(", ")}.`
    : "";
}

function finding({ action, args, text }: Evidence): string {
  return `You called ${action} with ${quote(args, 300)}. It returned:\n${text}`;
}

function revision(repair: Repair, style: RepairStyle, fields: WrongField[] = []): string {
  const { answerTool, hasTools } = style;
  const give = answerTool ? `call ${answerTool} with` : "reply with";
  if (repair === "fields") {
    const keys = fields.map(({ key }) => JSON.stringify(key)).join(", ");
    // Said once and last, as a small model that reads of null on every line drops every entry.
    const dropping = fields.some(({ drops }) => drops !== undefined)
      ? ", or with null to remove what does not belong there"
      : "";
    return `${give} one JSON object that has only the keys ${keys}, each with its corrected value${dropping}. The rest of your answer is kept`;
  }
  // The form is given in words, as a model copies an example whole.
  if (repair === "patch")
    return `${give} only an RFC 6902 JSON Patch that fixes these errors in your answer: an object whose key "${PATCH_KEY}" holds the list. Each operation has an "op" of replace, add or remove, the "path" of an error above, and unless it removes, the new "value"`;
  if (hasTools) return "answer again in full. If you call tools, make every call again, corrected";
  if (repair === "hint") return `${give} a new, complete answer that avoids this`;
  return answerTool
    ? `${give} the whole corrected answer`
    : `${give} the whole corrected JSON value and nothing else`;
}

function receiptTurns({ job, receipt }: Transcript["sent"][number]): Message[] {
  return [
    { role: "assistant", content: `I called ${JOB_TOOL} with ${job}` },
    ...said(
      `That job was dispatched. Receipt: ${quote(receipt ?? null, 2200)}\nGo on, and do not dispatch it again.`,
    ),
  ];
}
