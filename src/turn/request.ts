// Puts a request together from its recorded parts. `mendloop show` does the same to tell what a past
// call sent, so how the parts are joined belongs to the stored format, and holds no wording.
import type { FollowUp, ProposeCall } from "../contract/calls.ts";
import type { JsonSchema, Message, Part, RequestBody, Tool } from "../contract/messages.ts";
import { JOB_TOOL } from "../contract/names.ts";
import type { Step } from "../contract/outcome.ts";
import type { Outline } from "../contract/pinned.ts";
import type { EvidenceAction } from "../task/definition.ts";
import type { Schema } from "../validation/schema.ts";

/** What a reply is read against. */
export interface TurnPlan {
  schema: Schema;
  repair: Step["repair"];
  /** The one evidence action that the model may take in this turn. */
  action?: EvidenceAction;
}

interface Parts {
  outline: Outline;
  /** The task's own turns, and its schema, for this input. */
  prompt: Message[];
  schema: JsonSchema;
}

export function writeRequest(
  { outline, prompt, schema }: Parts,
  followUp: FollowUp,
  call: Pick<ProposeCall, "attempt" | "rejection" | "maxOutputTokens">,
): RequestBody {
  const { seed, maxOutputTokens, ...sampling } = outline.settings;
  const tools = toolsFor(outline, schema, followUp);
  // A grammar for the answer would leave the model no way to call a tool, unless the task asks for both.
  const constrained =
    outline.structuredOutput && (outline.tools ? schema !== true : tools.length === 0);
  const answersByTool = outline.answerTools.some(({ name }) => name !== JOB_TOOL);
  const forced = followUp.forcesTool && answersByTool && outline.structuredOutput;
  const told = instruction(outline, schema);
  const quoted: Message[] = followUp.quotesReply
    ? [{ role: "assistant", content: call.rejection!.reply.trim() || "(no answer)" }]
    : [];
  return {
    messages: joinTurns([
      ...prompt.filter(({ role }) => role === "system"),
      ...(told ? [{ role: "system" as const, content: told }] : []),
      ...prompt.filter(({ role }) => role !== "system"),
      ...quoted,
      ...followUp.turns,
    ]),
    tools,
    toolChoice: forced ? "required" : outline.toolChoice,
    bindsCall: forced || undefined,
    schema: constrained ? (followUp.schema ?? schema) : undefined,
    ...sampling,
    // With one seed for all, asking again would only replay the failure.
    seed: seed === undefined ? undefined : seed + call.attempt - 1,
    maxOutputTokens: call.maxOutputTokens ?? maxOutputTokens,
  };
}

function toolsFor(outline: Outline, schema: JsonSchema, followUp: FollowUp): Tool[] {
  const { answerTools, actions, tools = [] } = outline;
  return [
    ...answerTools.map((tool) => ({
      ...tool,
      parameters: tool.name === JOB_TOOL ? schema : (followUp.schema ?? schema),
    })),
    ...actions
      .filter(({ name }) => name === followUp.action)
      .map((action) => ({ ...action, parameters: followUp.parameters ?? action.parameters })),
    ...tools,
  ];
}

function instruction(outline: Outline, schema: JsonSchema): string {
  if (typeof schema === "boolean") return outline.instruction;
  const { $schema: _draft, ...shown } = schema;
  return `${outline.instruction} ${outline.schemaIntroduction}\n${JSON.stringify(shown)}`;
}

/** Many chat templates want roles to alternate, and Anthropic refuses an empty turn. */
function joinTurns(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const { role, content } of messages) {
    const last = joined.at(-1);
    const empty = typeof content === "string" && content.trim() === "";
    if (last?.role !== role) joined.push({ role, content: empty ? "(empty)" : content });
    else if (typeof last.content === "string" && typeof content === "string")
      last.content += `\n\n${content}`;
    else if (!empty) last.content = [...asParts(last.content), ...asParts(content)];
  }
  return joined;
}

const asParts = (content: Message["content"]): Part[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;
