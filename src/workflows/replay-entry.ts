// What a replay bundles: the same workflows, reporting each decision.
import { proxySinks, type Sinks } from "@temporalio/workflow";
import { type Decision, tracer } from "./observe.ts";

export interface ReplaySinks extends Sinks {
  replay: { decision(decision: Decision): void };
}

tracer.listen = (decision) => proxySinks<ReplaySinks>().replay.decision(decision);

export { repairBatch } from "./batch/repair-batch.ts";
export { repairLoop } from "./repair-loop.ts";
