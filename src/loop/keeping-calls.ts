import type { StepCall } from "../contract/traced.ts";
import type { Ports } from "./ports.ts";

/** The same ports, which add to `calls` the call behind each step. */
export function keepingCalls(ports: Ports, calls: StepCall[]): Ports {
  const keep = <Result>(begun: StepCall, work: Promise<Result>) => {
    calls.push(begun);
    return work.then((result) => (Object.assign(begun, { result }), result));
  };
  return {
    ...ports,
    propose: (call, label) => keep({ kind: "propose", call }, ports.propose(call, label)),
    gather: (call, label) => keep({ kind: "gather", call }, ports.gather(call, label)),
    dispatch: (call, label) => keep({ kind: "dispatch", call }, ports.dispatch(call, label)),
  };
}
