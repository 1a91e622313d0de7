import type {
  DispatchCall,
  GatherCall,
  Gathered,
  PrepareCall,
  Prepared,
  Proposal,
  ProposeCall,
  SendResult,
} from "../contract/calls.ts";
import type { Fault } from "../contract/faults.ts";
import type { Spend } from "../contract/tokens.ts";

/** The loop's whole view of the world. No port throws: trouble comes back as a `Fault`. */
export interface Ports {
  clock: Clock;
  prepare(call: PrepareCall, label: string): Promise<Prepared | Fault>;
  propose(call: ProposeCall, label: string): Promise<Proposal>;
  gather(call: GatherCall, label: string): Promise<Gathered>;
  dispatch(call: DispatchCall, label: string): Promise<SendResult | Fault>;
  /** The most that the run may have been charged, under a limit that it shares with others. */
  sharedBudget?(): Spend;
  /** The most that may travel in one call or result, in a history that it shares with others. */
  inlineBytes?(): number;
}

export interface Clock {
  now(): number;
  /** From 0 to 1, for jitter. */
  random(): number;
  sleep(ms: number): Promise<void>;
  /** Waits for `work`, giving `undefined` instead once it is `deadlineAt` or the run is cancelled. */
  until<T>(deadlineAt: number, work: Promise<T>): Promise<T | undefined>;
  cancelled(): boolean;
}
