import type { FollowUp, Proposal, ProposeCall } from "../contract/calls.ts";
import type { Fault } from "../contract/faults.ts";
import { EXCERPT_CHARS } from "../contract/sizes.ts";
import { followUpFor } from "../loop/follow-up.ts";
import { normalFinishReason } from "../models/finish-reasons.ts";
import type { ModelReply, ModelRequest } from "../models/model.ts";
import { clip } from "../support/text.ts";
import type { AnyTask } from "../task/task.ts";
import { isStandardSchema } from "../validation/standard-schema.ts";
import { describeTask } from "./outline.ts";
import { requestParts } from "./prepare.ts";
import { readWithoutKeys } from "./read-without-keys.ts";
import { replyWithoutKeys } from "./redact.ts";
import { writeRequest } from "./request.ts";
import { type Host, thrownByTask } from "./serve.ts";
import { takeTurn } from "./take-turns.ts";

/** Makes at most one request to the model, and validates what comes back. */
export async function propose(task: AnyTask, call: ProposeCall, host: Host): Promise<Proposal> {
  const followUp = call.followUp ?? followUpFor(describeTask(task), call);
  const reply: ModelReply | Fault = call.draft ?? (await askModel(task, call, followUp, host));
  const model = call.draft ? undefined : describeTask(task).model;
  if ("kind" in reply) return { ...reply, model };

  if (runsUsersCode(task)) await takeTurn();
  const asItCame = { ...reply, finishReason: normalFinishReason(reply.finishReason) };
  const hidden = replyWithoutKeys(asItCame, task);
  const { text, reasoning, toolCalls, finishReason } = hidden;
  const facts = {
    ...countsOf(reply),
    model,
    finishReason,
    repair: followUp.repair,
    reply: call.draft ? undefined : { text, reasoning: reasoning || undefined, toolCalls },
  };
  try {
    host.signal.throwIfAborted();
    const read = await readWithoutKeys(
      { hidden, asItCame },
      {
        task,
        input: call.input,
        schema: task.schemaFor(call.input),
        rejection: call.rejection,
        repair: followUp.repair,
        action: task.definition.evidence?.find(({ name }) => name === followUp.action),
        signal: host.signal,
      },
    );
    const accepted = read.turn.kind === "answer" && read.turn.verdict.kind === "valid";
    return {
      ...read.turn,
      ...facts,
      recovered: read.recovered,
      excerpt: accepted ? undefined : clip(read.text, EXCERPT_CHARS),
    };
  } catch (error) {
    return { ...thrownByTask(error), ...facts };
  }
}

async function askModel(
  task: AnyTask,
  call: ProposeCall,
  followUp: FollowUp,
  host: Host,
): Promise<ModelReply | Fault> {
  const parts = await requestParts(task, call, host);
  if ("kind" in parts) return parts;
  const request: ModelRequest = {
    ...writeRequest(parts, followUp, call),
    key: keyFor(task, call),
    attempt: call.attempt,
    input: call.input,
    signal: host.signal,
  };
  return task.models[0]!.ask(request, { timeLeft: () => call.expiresAt - host.now() });
}

function runsUsersCode({ definition: { checks, policy, schema } }: AnyTask): boolean {
  const policies = Array.isArray(policy) ? policy.map(({ allow }) => allow) : [policy];
  return (
    Boolean(checks?.length) ||
    isStandardSchema(schema) ||
    policies.some((each) => typeof each === "function")
  );
}

/** One key never carries two bodies, so a worker whose model is not the run's has a key of its own. */
function keyFor(task: AnyTask, { key, digests }: ProposeCall): string {
  const { model } = describeTask(task).digests;
  return !digests || digests.model === model ? key : `${key}~${model}`;
}

function countsOf({ usage }: ModelReply) {
  const count = (tokens?: number) =>
    Number.isInteger(tokens) && tokens! >= 0 ? tokens : undefined;
  return { inputTokens: count(usage?.inputTokens), outputTokens: count(usage?.outputTokens) };
}
