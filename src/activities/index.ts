import { randomUUID } from "node:crypto";
import type { Activities } from "../contract/activities.ts";
import type { Call, PrepareCall, ProposeCall } from "../contract/calls.ts";
import type { WorkerTraits } from "../contract/pinned.ts";
import type { RunRequest } from "../contract/request.ts";
import type { AnyTask } from "../task/task.ts";
import { fetchRecorded, outlineIn } from "../temporal/records.ts";
import { Context } from "../temporal/sdk.ts";
import { searchability } from "../temporal/search-attributes.ts";
import { tracingHere, underTrace } from "../tracing/context.ts";
import { dispatch } from "../turn/dispatch.ts";
import { gather } from "../turn/gather.ts";
import { prepare } from "../turn/prepare.ts";
import { propose } from "../turn/propose.ts";
import { type Registry, toRegistry } from "../turn/registry.ts";
import { serve, type Work } from "../turn/serve.ts";
import { type SignalUntil, withExpiries } from "./expiries.ts";
import { heartbeating } from "./heartbeat.ts";
import { join } from "./join.ts";
import { storeLargePrompt, storeLargeReply, withStoredFields } from "./large-fields.ts";
import { PaidCalls } from "./paid-calls.ts";
import { pinRequest } from "./pin.ts";
import { proposeMany } from "./propose-many.ts";
import { traceRun } from "./trace.ts";

export interface ActivityOptions {
  /**
   * The silence, in milliseconds, after which a call counts as lost with its worker. Default 10,000.
   * Go lower only on a worker whose `maxHeartbeatThrottleInterval` is well below it.
   */
  heartbeatMs?: number;
  /** Whether the namespace has the search attributes. Default: register them, and find out. */
  searchable?: () => Promise<boolean>;
}

const client = () => Context.current().client;

/** The activities behind mendloop's workflows, for a worker of your own. Their names begin `mendloop`. */
export function createActivities(
  tasks: readonly AnyTask[],
  options: ActivityOptions = {},
): Activities {
  const { heartbeatMs = 10_000, searchable = searchability(client) } = options;
  return activitiesFor(tasks, async () => ({ heartbeatMs, searchable: await searchable() }));
}

export function activitiesFor(
  tasks: readonly AnyTask[],
  traits: () => Promise<WorkerTraits>,
): Activities {
  const registry = toRegistry(tasks);
  const paidCalls = new PaidCalls();
  const worker = randomUUID();

  const prepareOne = async (call: PrepareCall, signalUntil: SignalUntil) =>
    storeLargePrompt(client(), call, await perform(registry, prepare, call, signalUntil));
  const proposeOne = (call: ProposeCall, signalUntil: SignalUntil) =>
    paidCalls.once(
      call,
      () => perform(registry, propose, call, signalUntil),
      (proposal) => storeLargeReply(client(), call, proposal),
    );

  return {
    mendloopPin: async (request) => ({
      ...(await pinRequest(client(), registry, request)),
      ...(await traits()),
      tracing: await tracingHere(),
    }),
    mendloopPrepare: (call) => withExpiries((signalUntil) => prepareOne(call, signalUntil)),
    mendloopPropose: (call) => withExpiries((signalUntil) => proposeOne(call, signalUntil)),
    mendloopProposeMany: (calls) =>
      withExpiries((signalUntil) =>
        proposeMany(calls, (call) =>
          "kind" in call ? prepareOne(call, signalUntil) : proposeOne(call, signalUntil),
        ),
      ),
    mendloopGather: (call) =>
      withExpiries((signalUntil) => perform(registry, gather, call, signalUntil)),
    mendloopDispatch: (call) =>
      withExpiries((signalUntil) => perform(registry, dispatch, call, signalUntil)),
    mendloopJoin: (id, request) => heartbeating((unwanted) => join(id, request, unwanted)),
    mendloopTrace: (run, request) => traceRun(registry, run, request),
    mendloopRecord: async (report) => ({ ...report, worker }),
  };
}

async function perform<C extends Call, Result extends object>(
  registry: Registry,
  work: Work<C, Result>,
  call: C & Pick<RunRequest, "trace">,
  signalUntil: SignalUntil,
) {
  const { workflowId } = Context.current().info.workflowExecution!;
  const whole = await withStoredFields(client(), call);
  const serving = () =>
    serve(registry, work, whole, {
      now: Date.now,
      signal: signalUntil(call.expiresAt),
      recordedOutline: async (digest) =>
        outlineIn(await fetchRecorded(client(), workflowId), digest),
    });
  // Spans that the task's own code makes, or its HTTP client, belong in the caller's trace.
  return call.trace ? underTrace(call.trace, serving) : serving();
}
