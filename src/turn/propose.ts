import type { Proposal, ProposeCall } from "../contract/calls.ts";
import { type Fault, fault } from "../contract/faults.ts";
import { EXCERPT_CHARS } from "../contract/sizes.ts";
import { classifyError } from "../models/classify.ts";
import { allowingLongCalls } from "../models/long-calls.ts";
import type { ModelReply, ModelRequest } from "../models/model.ts";
import { liftTextCalls } from "../models/text-calls.ts";
import { messageOf } from "../support/errors.ts";
import { isObject } from "../support/json.ts";
import { clip, quote } from "../support/text.ts";
import type { AnyTask } from "../task/task.ts";
import { normalFinishReason } from "./envelope.ts";
import { isWithinTask } from "./pin.ts";
import { readTurn } from "./read-turn.ts";
import { planTurn, type TurnPlan, writeRequest } from "./request.ts";
import { expiredBeforeStart, type Host, thrownByTask } from "./serve.ts";

/** Makes at most one request to the model, and validates what comes back. */
export async function propose(task: AnyTask, call: ProposeCall, host: Host): Promise<Proposal> {
  if (call.claim && !isWithinTask(task, call.claim)) {
    return fault("bad_task", "The run was started with limits beyond its task's.");
  }
  let plan, ask;
  try {
    plan = planTurn(task, call);
    ask = call.draft
      ? () => Promise.resolve<ModelReply>(call.draft!)
      : await prepare(task, call, plan, host);
  } catch (error) {
    return fault("bad_task", `The request could not be written: ${messageOf(error)}`);
  }
  const reply = expiredBeforeStart(call, host) ?? (await ask());
  if ("kind" in reply) return reply;

  const finishReason = normalFinishReason(reply.finishReason);
  const facts = { ...countsOf(reply), finishReason, repair: plan.repair };
  const subject = {
    ...plan,
    task,
    input: call.input,
    rejection: call.rejection,
    signal: host.signal,
  };
  try {
    const { turn, text, recovered } = await readTurn({ ...reply, finishReason }, subject);
    return { ...turn, ...facts, recovered, excerpt: clip(text, EXCERPT_CHARS) };
  } catch (error) {
    return { ...thrownByTask(error), ...facts };
  }
}

async function prepare(
  task: AnyTask,
  call: ProposeCall,
  plan: TurnPlan,
  host: Host,
): Promise<() => Promise<ModelReply | Fault>> {
  const model = await task.loadModel();
  const { temperature, topP, topK, seed, presencePenalty, frequencyPenalty, stopSequences } =
    task.definition;
  const request: ModelRequest = {
    ...(await writeRequest(task, call, plan)),
    temperature,
    topP,
    topK,
    presencePenalty,
    frequencyPenalty,
    stopSequences,
    // With one seed for all, asking again would only replay the failure.
    seed: seed === undefined ? undefined : seed + call.attempt - 1,
    maxOutputTokens: call.maxOutputTokens ?? task.definition.maxOutputTokens,
    key: call.key,
    attempt: call.attempt,
    input: call.input,
    signal: host.signal,
  };
  return () =>
    allowingLongCalls(call.expiresAt - host.now(), async () => model(request)).then(
      (reply) => asReply(reply, request),
      classifyError,
    );
}

function asReply(given: unknown, { tools }: ModelRequest): ModelReply | Fault {
  const reply = typeof given === "string" ? { text: given } : given;
  if (
    isObject(reply) &&
    ["text", "toolCalls", "reasoning", "finishReason"].some((field) => field in reply)
  ) {
    const { text, reasoning, toolCalls, finishReason, usage } = reply as ModelReply;
    const known = { text, reasoning, toolCalls, finishReason, usage };
    return tools.length > 0 ? liftTextCalls(known) : known;
  }
  return fault(
    "task_threw",
    `A model function returns text or {text, usage}, but this one returned ${quote(reply)}.`,
  );
}

function countsOf({ usage }: ModelReply) {
  const count = (tokens?: number) =>
    Number.isInteger(tokens) && tokens! >= 0 ? tokens : undefined;
  return { inputTokens: count(usage?.inputTokens), outputTokens: count(usage?.outputTokens) };
}
