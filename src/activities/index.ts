import type { Activities, Call, WorkerTraits } from "../contract/calls.ts";
import type { AnyTask } from "../task/task.ts";
import { Context } from "../temporal/sdk.ts";
import { searchability } from "../temporal/search-attributes.ts";
import { dispatch } from "../turn/dispatch.ts";
import { gather } from "../turn/gather.ts";
import { pinTask } from "../turn/pin.ts";
import { propose } from "../turn/propose.ts";
import { toRegistry } from "../turn/registry.ts";
import { serve, type Work } from "../turn/serve.ts";
import { heartbeating, withHost } from "./host.ts";
import { join } from "./join.ts";
import { proposeMany } from "./propose-many.ts";

export interface ActivityOptions {
  /**
   * The silence, in milliseconds, after which a call counts as lost with its worker. Default 10,000.
   * Go lower only on a worker whose `maxHeartbeatThrottleInterval` is well below it.
   */
  heartbeatMs?: number;
  /** Whether the namespace has the search attributes. Default: register them, and find out. */
  searchable?: () => Promise<boolean>;
}

/** The activities behind mendloop's workflows, for a worker of your own. Their names begin `mendloop`. */
export function createActivities(
  tasks: readonly AnyTask[],
  options: ActivityOptions = {},
): Activities {
  const { heartbeatMs = 10_000, searchable = searchability(() => Context.current().client) } =
    options;
  return activitiesFor(tasks, async () => ({ heartbeatMs, searchable: await searchable() }));
}

export function activitiesFor(
  tasks: readonly AnyTask[],
  traits: () => Promise<WorkerTraits>,
): Activities {
  const registry = toRegistry(tasks);
  const inHost = <C extends Call, R extends object>(work: Work<C, R>, call: C, over: AbortSignal) =>
    withHost(call, over, (host) => serve(registry, work, call, host));

  return {
    mendloopPin: async (request) => ({
      ...(await pinTask(registry, request)),
      ...(await traits()),
    }),
    mendloopPropose: (call) => heartbeating((over) => inHost(propose, call, over)),
    mendloopProposeMany: (calls) =>
      heartbeating((over) => proposeMany(calls, (call) => inHost(propose, call, over))),
    mendloopGather: (call) => heartbeating((over) => inHost(gather, call, over)),
    mendloopDispatch: (call) => heartbeating((over) => inHost(dispatch, call, over)),
    mendloopJoin: (id, request) => heartbeating((over) => join(id, request, over)),
  };
}
