// What a replay bundles: the same workflows, reporting each decision.
import { proxySinks, type Sinks } from "@temporalio/workflow";
import { type Tracer, tracer } from "./operation/observe.ts";

export interface ReplaySinks extends Sinks {
  replay: Pick<Tracer, keyof Tracer>;
}

const { replay } = proxySinks<ReplaySinks>();
tracer.decided = (decision) => replay.decided(decision);
tracer.began = (progress) => replay.began(progress);
tracer.item = (result) => replay.item(result);

export { repairBatch } from "./batch/repair-batch.ts";
export { repairLoop } from "./repair-loop.ts";
