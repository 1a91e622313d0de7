import type { SegmentReport } from "./batch.ts";
import type {
  DispatchCall,
  GatherCall,
  Gathered,
  KeyedResult,
  PrepareCall,
  Prepared,
  Proposal,
  ProposeCall,
  SendResult,
  Timed,
} from "./calls.ts";
import type { Fault } from "./faults.ts";
import type { Outcome } from "./outcome.ts";
import type { Pinned, WorkerTraits } from "./pinned.ts";
import type { RunRequest, SentRequest } from "./request.ts";
import type { EndedRun, Tracing } from "./traced.ts";

export type PinResult = (Pinned | Fault) & WorkerTraits & { tracing?: Tracing };

export interface Activities {
  mendloopPin(request: SentRequest): Promise<PinResult>;
  mendloopPrepare(call: PrepareCall): Promise<Timed<Prepared | Fault>>;
  mendloopPropose(call: ProposeCall): Promise<Timed<Proposal>>;
  /** Runs calls side by side, signalling early results and returning the rest. */
  mendloopProposeMany(calls: (PrepareCall | ProposeCall)[]): Promise<KeyedResult[]>;
  mendloopGather(call: GatherCall): Promise<Timed<Gathered>>;
  mendloopDispatch(call: DispatchCall): Promise<Timed<SendResult | Fault>>;
  mendloopJoin(id: string, request: RunRequest): Promise<Outcome>;
  /** Makes a run's spans. It is local, so its argument stays out of the history. */
  mendloopTrace(run: EndedRun, request?: SentRequest): Promise<void>;
  /** Gives its argument back with a name for its worker, which puts both in the history. */
  mendloopRecord(report: SegmentReport): Promise<SegmentReport & { worker: string }>;
}
