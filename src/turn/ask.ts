// One request to one of a task's models, and what it cost.
import type { FollowUp, Proposal, ProposeCall } from "../contract/calls.ts";
import { type Fault, fault } from "../contract/faults.ts";
import type { ModelReply, Usage } from "../contract/messages.ts";
import type { Model } from "../models/callable.ts";
import type { ModelRequest } from "../models/model.ts";
import type { AnyTask } from "../task/task.ts";
import { describeTask } from "./outline.ts";
import { inputTokensOf, requestParts } from "./prepare.ts";
import { shapeFor, type TurnCase } from "./read-turn.ts";
import { writeRequest } from "./request.ts";
import type { Host } from "./serve.ts";
import { Watch } from "./watch.ts";

type Facts = Partial<
  Pick<
    Proposal,
    "model" | "inputTokens" | "outputTokens" | "estimated" | "cost" | "without" | "warnings"
  >
>;

export async function askModel(
  task: AnyTask,
  call: ProposeCall & { followUp: FollowUp },
  subject: () => TurnCase,
  host: Host,
): Promise<{ reply: ModelReply | Fault; facts: Facts }> {
  const model = task.models[call.model ?? 0];
  const parts = model ? await requestParts(task, call, host) : modelGone(task);
  if ("kind" in parts) return { reply: parts, facts: { model: model?.name } };
  const { toolbox, definition } = task;
  const shape = toolbox ? toolbox.textSchema?.shape : shapeFor(subject());
  const watch = definition.stream === false ? undefined : new Watch(shape, call.cutsLoops ?? false);
  const request: ModelRequest = {
    ...writeRequest(parts, call.followUp, call),
    key: keyFor(task, call),
    attempt: call.attempt,
    input: call.input,
    signal: host.signal,
    watch: watch?.add,
  };
  const { usage, without, warnings, ...reply } = await model!.ask(request, {
    timeLeft: () => call.expiresAt - host.now(),
    without: call.without,
  });

  const stopped = !("kind" in reply) && reply.finishReason === "runaway";
  const estimated = stopped && watch && usage?.outputTokens === undefined ? true : undefined;
  const counts = estimated ? estimatedUsage(request, watch!, usage) : usage;
  if (stopped && watch?.stopped === "finished") reply.finishReason = "stop";
  return {
    reply,
    facts: { model: model!.name, ...(await costOf(model!, counts)), estimated, without, warnings },
  };
}

function modelGone({ name }: AnyTask): Fault {
  return fault("task_changed", `The task "${name}" has fewer models than when the run began.`);
}

/** One key never carries two bodies, so each model but the run's first has a key of its own. */
function keyFor(task: AnyTask, { key, digests, model: index }: ProposeCall): string {
  const { model } = describeTask(task).digests;
  const edited = digests && digests.model !== model;
  return [key, index, edited && model].filter(Boolean).join("~");
}

/** A provider counts at the end of a stream, which a stopped one never reaches. */
function estimatedUsage(request: ModelRequest, watch: Watch, reported?: Usage): Usage {
  return {
    ...reported,
    inputTokens: reported?.inputTokens ?? inputTokensOf(request),
    outputTokens: Math.min(watch.outputTokens, request.maxOutputTokens ?? Infinity),
  };
}

async function costOf(model: Model, usage: Usage = {}): Promise<Facts> {
  const count = (tokens?: number) =>
    Number.isInteger(tokens) && tokens! >= 0 ? tokens : undefined;
  const [inputTokens, outputTokens] = [count(usage.inputTokens), count(usage.outputTokens)];
  const metered = inputTokens !== undefined && outputTokens !== undefined;
  return { inputTokens, outputTokens, cost: metered ? await model.costOf(usage) : undefined };
}
