import type { Forbidden, Gathered, Turn } from "../contract/calls.ts";
import type { Step } from "../contract/outcome.ts";
import { recoverFrom } from "./faults.ts";
import { inputFields } from "./prepare.ts";
import type { Run } from "./run.ts";
import { markFault, markStep } from "./steps.ts";

/** Runs the action that the model asked for, and adds what it found to the transcript. */
export async function gatherEvidence(
  run: Run,
  { action, args }: Extract<Turn, { kind: "action" }>,
): Promise<Forbidden | undefined> {
  const number = ++run.evidenceActions;
  const call = { ...run.callFields(`evidence-${number}`), ...inputFields(run), action, args };
  for (;;) {
    const gathered = await run.perform(
      { kind: "evidence", action },
      () => run.ports.gather(call, `evidence ${number}`),
      settle,
    );
    if (gathered.kind === "forbidden") return gathered;
    if (gathered.kind !== "fault") {
      run.transcript.evidence = [...run.transcript.evidence, { action, args, text: gathered.text }];
      return undefined;
    }
    await recoverFrom(run, gathered);
  }
}

function settle(gathered: Gathered, step: Step): void {
  if (gathered.kind === "fault") markFault(step, gathered);
  else markStep(step, gathered.kind, gathered.kind === "forbidden" ? [gathered.error] : []);
}
