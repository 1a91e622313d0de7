import type { FollowUp, Proposal, ProposeCall, Turn } from "../contract/calls.ts";
import type { ModelReply } from "../contract/messages.ts";
import { EXCERPT_CHARS } from "../contract/sizes.ts";
import { followUpFor } from "../loop/follow-up.ts";
import { normalFinishReason } from "../models/finish-reasons.ts";
import { clip } from "../support/text.ts";
import type { AnyTask } from "../task/task.ts";
import { isStandardSchema } from "../validation/standard-schema.ts";
import { askModel } from "./ask.ts";
import { draftAsReply, draftVerdict } from "./draft.ts";
import { describeTask } from "./outline.ts";
import type { TurnCase } from "./read-turn.ts";
import { readWithoutKeys } from "./read-without-keys.ts";
import { replyWithoutKeys } from "./redact.ts";
import { toProblem } from "./run-checks.ts";
import { type Host, thrownByTask } from "./serve.ts";
import { takeTurn } from "./take-turns.ts";

/** Makes at most one request to the model, and validates what comes back. */
export async function propose(task: AnyTask, call: ProposeCall, host: Host): Promise<Proposal> {
  const { draft } = call;
  const followUp = call.followUp ?? followUpFor(describeTask(task), call);
  const subject = () => caseOf(task, call, followUp, host);
  const { reply, facts } = draft
    ? { reply: draftAsReply(draft, task), facts: {} }
    : await askModel(task, { ...call, followUp }, subject, host);
  if ("kind" in reply) return { ...reply, ...facts };

  if (runsUsersCode(task)) await takeTurn();
  const asItCame: ModelReply = { ...reply, finishReason: normalFinishReason(reply.finishReason) };
  const hidden = replyWithoutKeys(asItCame, task);
  const { text, reasoning, toolCalls, finishReason } = hidden;
  const known = {
    ...facts,
    finishReason,
    repair: followUp.repair,
    reply: draft ? undefined : { text, reasoning: reasoning || undefined, toolCalls },
  };
  try {
    host.signal.throwIfAborted();
    const read = await readWithoutKeys({ hidden, asItCame }, subject());
    const judged = draft ? draftVerdict(read.turn, draft, text ?? "", subject()) : read.turn;
    const turn = await withNarrowedGrammars(judged, subject());
    const accepted = turn.kind === "answer" && turn.verdict.kind === "valid";
    const excerpt = accepted ? undefined : clip(read.text, EXCERPT_CHARS);
    return { ...turn, ...known, recovered: read.recovered, excerpt };
  } catch (error) {
    return { ...thrownByTask(error), ...known };
  }
}

function caseOf(task: AnyTask, call: ProposeCall, followUp: FollowUp, host: Host): TurnCase {
  return {
    task,
    input: call.input,
    schema: task.schemaFor(call.input),
    given: (call.draft ?? call.refusedDraft)?.errors?.map(toProblem),
    draftDigest: call.refusedDraft?.digest,
    rejection: call.rejection,
    repair: followUp.repair,
    action: task.definition.evidence?.find(({ name }) => name === followUp.action),
    signal: host.signal,
  };
}

async function withNarrowedGrammars(turn: Turn, { task, input, signal }: TurnCase): Promise<Turn> {
  const { narrow } = task.definition;
  if (!narrow || turn.kind === "action" || turn.verdict.kind !== "invalid") return turn;
  const { narrowed, patchable, reply, errors } = turn.verdict;
  const rejected = { value: patchable ? (JSON.parse(reply) as unknown) : undefined, errors };
  const { fields, ...grammars } = narrowed ?? (await narrow(rejected, { input, signal }));
  const verdict = { ...turn.verdict, narrowed: grammars, ...(fields && { fields, slip: true }) };
  return { ...turn, verdict };
}

function runsUsersCode({ definition: { checks, policy, schema } }: AnyTask): boolean {
  const policies = Array.isArray(policy) ? policy.map(({ allow }) => allow) : [policy];
  return (
    Boolean(checks?.length) ||
    isStandardSchema(schema) ||
    policies.some((each) => typeof each === "function")
  );
}
