// What each call of a run sent and got, from its history alone.
import { withStoredFields } from "../../activities/large-fields.ts";
import type { Proposal, ProposeCall, WrongField } from "../../contract/calls.ts";
import { issue } from "../../contract/issue.ts";
import type { Feature, ModelReply, RequestBody } from "../../contract/messages.ts";
import type { Issue, Step } from "../../contract/outcome.ts";
import { EXCERPT_CHARS } from "../../contract/sizes.ts";
import type { TaskDefinition } from "../../task/definition.ts";
import { toPrompt } from "../../task/prompt.ts";
import { toSchemaSource } from "../../task/schema-source.ts";
import { loadPayload } from "../../temporal/payload-store.ts";
import { exchangesOf, outlineIn, type Recorded } from "../../temporal/records.ts";
import { argumentsText } from "../../turn/envelope.ts";
import { writeRequest } from "../../turn/request.ts";

/** One call. It is also a row that `mendloop check` judges as the run did. */
export interface CallRecord extends Pick<ModelReply, "toolCalls" | "reasoning" | "finishReason"> {
  attempt: number;
  model?: string;
  /** `null` for a draft, and for a run of format 1, which did not record it. */
  request: RequestBody | null;
  /** The text, or else the arguments of a tool call. `null` if no reply was recorded. */
  reply: string | null;
  /** Set if a run of format 1 recorded only the start of the reply. */
  replyCut?: true;
  errors: Issue[];
  input: unknown;
  repair?: Step["repair"];
  /** The value that a patch or some fields apply to, and those fields. */
  patches?: string;
  fields?: WrongField[];
}

interface TurnExchange {
  call: ProposeCall;
  result?: Proposal;
}

export async function turnsOf(recorded: Recorded, operation: string): Promise<TurnExchange[]> {
  return (await exchangesOf(recorded, operation)).filter(
    ({ call }) => !("kind" in call),
  ) as TurnExchange[];
}

export async function callRecordOf(
  recorded: Recorded,
  exchange: TurnExchange,
): Promise<CallRecord> {
  const call = await withStoredFields(recorded.client, exchange.call);
  const { result } = exchange;
  const repair = call.followUp?.repair ?? result?.repair;
  return {
    attempt: call.attempt,
    model: result?.model,
    request: sent(await requestOf(recorded, call), result?.without ?? call.without),
    ...(await replyOf(recorded, exchange)),
    finishReason: result?.finishReason,
    errors: errorsOf(result),
    input: call.input ?? null,
    repair,
    patches: repair === "patch" || repair === "fields" ? call.rejection?.reply : undefined,
    fields: repair === "fields" ? call.rejection?.fields : undefined,
  };
}

/** A request without the features that its server had refused. */
function sent(request: RequestBody | null, without: Feature[] = []): RequestBody | null {
  return request && { ...request, ...Object.fromEntries(without.map((name) => [name, undefined])) };
}

async function requestOf(recorded: Recorded, call: ProposeCall): Promise<RequestBody | null> {
  const { digests, followUp, draft, input, messages } = call;
  if (draft || !digests || !followUp) return null;
  const outline = await outlineIn(recorded, digests.outline);
  const { templates, schema, schemaFrom } = outline;
  try {
    const prompt = messages ?? (await toPrompt(templates!)(input));
    const shown = schema ?? toSchemaSource({ schemaFrom } as TaskDefinition)(input).json;
    return writeRequest({ outline, prompt, schema: shown }, followUp, call);
  } catch {
    // An input that does not fit the template did not on the worker either, so nothing was sent.
    return null;
  }
}

export async function replyOf(
  { client }: Recorded,
  { call, result }: TurnExchange,
): Promise<Pick<CallRecord, "reply" | "replyCut" | "reasoning" | "toolCalls">> {
  if (call.draft) return { reply: call.draft.text };
  const whole = result?.stored ? (await loadPayload(client, result.stored)).reply : result?.reply;
  if (!whole) {
    const reply = result?.excerpt ?? null;
    return reply?.endsWith("…") && reply.length >= EXCERPT_CHARS - 1
      ? { reply, replyCut: true }
      : { reply };
  }
  const { text, reasoning, toolCalls = [] } = whole;
  if (toolCalls.length === 0) return { reply: text ?? "", reasoning };
  return { reply: text || argumentsText(toolCalls[0]!), reasoning, toolCalls };
}

function errorsOf(result?: Proposal): Issue[] {
  if (!result || result.kind === "action") return [];
  if (result.kind === "fault") return [issue(result.code, result.message)];
  const { verdict } = result;
  return verdict.kind === "valid"
    ? []
    : verdict.kind === "invalid"
      ? verdict.errors
      : [verdict.error];
}
