// Writes the request for one turn. Earlier replies and tool calls go back as plain text, never as
// tool turns: providers reject malformed arguments, empty content and unanswered calls.
import type { ProposeCall, Rejection } from "../contract/calls.ts";
import type { Step } from "../contract/outcome.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import type { Message, ModelRequest, Tool } from "../models/model.ts";
import { quote } from "../support/text.ts";
import type { EvidenceAction } from "../task/definition.ts";
import type { AnyTask } from "../task/task.ts";
import type { Schema } from "../validation/schema.ts";

export const JOB_TOOL = "dispatch_job";

/** Below this length, writing the value again costs little more than writing a patch. */
const PATCH_FROM_CHARS = 600;
const PATCH_UP_TO_ERRORS = 5;

type Asked = Pick<ProposeCall, "input" | "rejection" | "evidence" | "sent" | "mayGather">;

export interface TurnPlan {
  schema: Schema;
  repair: Step["repair"];
  /** The one evidence action that the model may take in this turn. */
  action?: EvidenceAction;
}

export function planTurn(task: AnyTask, { input, rejection, mayGather }: Asked): TurnPlan {
  const repair = rejection && strategyFor(task, rejection);
  const informed = mayGather && (repair === "regenerate" || repair === "patch");
  const action = informed
    ? task.definition.evidence?.find(({ name }) => name === rejection?.offer)
    : undefined;
  return { schema: task.schemaFor(input), repair, action };
}

function strategyFor(
  { definition, offersJobTool }: AnyTask,
  { patchable, reply, errors }: Rejection,
): Step["repair"] {
  const { repair = "auto" } = definition;
  if (repair === "patch") return patchable ? "patch" : "regenerate";
  if (repair !== "auto") return repair;
  const few = errors.length <= PATCH_UP_TO_ERRORS && errors.every(({ path }) => path !== "");
  const usesTools = definition.answerTool !== undefined || offersJobTool;
  return patchable && few && reply.length >= PATCH_FROM_CHARS && !usesTools
    ? "patch"
    : "regenerate";
}

export async function writeRequest(
  task: AnyTask,
  asked: Asked,
  plan: TurnPlan,
): Promise<Pick<ModelRequest, "messages" | "tools" | "schema">> {
  const tools = toolsFor(task, plan);
  // A grammar for the answer would leave the model no way to write a tool call or a patch.
  const native =
    task.definition.structuredOutput !== false && tools.length === 0 && plan.repair !== "patch";
  const own = await task.promptFor(asked.input);
  const messages = joinTurns([
    ...own.filter(({ role }) => role === "system"),
    { role: "system", content: instruction(task, plan.schema) },
    ...own.filter(({ role }) => role !== "system"),
    ...repairTurns(task, asked, plan),
    ...asked.sent.flatMap(({ job, receipt }): Message[] => [
      { role: "assistant", content: `I called ${JOB_TOOL} with ${job}` },
      {
        role: "user",
        content: `That job was dispatched. Receipt: ${quote(receipt ?? null, 2200)}\nGo on, and do not dispatch it again.`,
      },
    ]),
  ]);
  return { messages, tools, schema: native ? plan.schema.json : undefined };
}

function toolsFor(
  { definition: { answerTool }, offersJobTool }: AnyTask,
  { schema, action }: TurnPlan,
): Tool[] {
  const tools: Tool[] = [];
  if (answerTool)
    tools.push({ name: answerTool, description: "Submit your answer.", parameters: schema.json });
  if (offersJobTool)
    tools.push({
      name: JOB_TOOL,
      description: "Send a job to the scheduler now, and get its receipt.",
      parameters: schema.json,
    });
  if (action)
    tools.push({
      name: action.name,
      description: action.description,
      parameters: action.parameters ?? { type: "object" },
    });
  return tools;
}

function instruction({ definition: { answerTool } }: AnyTask, { json }: Schema): string {
  const how = answerTool
    ? `Answer by calling ${answerTool}, with JSON arguments.`
    : "Answer with one JSON value and nothing else.";
  if (typeof json === "boolean") return how;
  const { $schema: _draft, ...shown } = json;
  return `${how} It must be valid under this JSON Schema:\n${JSON.stringify(shown)}`;
}

function repairTurns(task: AnyTask, { rejection, evidence }: Asked, plan: TurnPlan): Message[] {
  if (!rejection || plan.repair === "resample") return [];
  const reply: Message = { role: "assistant", content: rejection.reply.trim() || "(no answer)" };
  if (plan.repair === "bare")
    return [reply, { role: "user", content: "That was invalid. Answer again." }];
  const errors = rejection.errors
    .slice(0, MAX_ERRORS)
    .map(({ path, code, message }) => `- ${path || "the whole reply"} (${code}): ${message}`);
  if (rejection.errors.length > MAX_ERRORS) errors.push("- There are more errors of these kinds.");
  const parts = [
    `That answer was rejected:\n${errors.join("\n")}`,
    ...evidence.map(
      ({ action, args, text }) =>
        `You called ${action} with ${quote(args, 300)}. It returned:\n${text}`,
    ),
    nextMove(task, plan),
  ];
  return [reply, { role: "user", content: parts.join("\n\n") }];
}

function nextMove({ definition: { answerTool } }: AnyTask, { repair, action }: TurnPlan): string {
  const revise =
    repair === "patch"
      ? 'reply with only an RFC 6902 JSON Patch that fixes these errors in your answer, in the form [{"op": "replace", "path": "/field", "value": ...}]. Use "add" for a missing field and "remove" for an unwanted one'
      : answerTool
        ? `call ${answerTool} with the whole corrected answer`
        : "reply with the whole corrected JSON value and nothing else";
  return action
    ? `You may call ${action.name} first, and no other tool. Otherwise ${revise}.`
    : `Now ${revise}.`;
}

/** Many chat templates want roles to alternate, and Anthropic refuses an empty turn. */
function joinTurns(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const { role, content } of messages) {
    const last = joined.at(-1);
    if (last?.role === role) last.content += `\n\n${content}`;
    else joined.push({ role, content: content.trim() === "" ? "(empty)" : content });
  }
  return joined;
}
