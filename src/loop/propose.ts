import {
  CALL_FACTS,
  type Draft,
  type Proposal,
  type ProposeCall,
  type Turn,
} from "../contract/calls.ts";
import { FAULTS } from "../contract/faults.ts";
import type { Step } from "../contract/outcome.ts";
import type { Spend } from "../contract/tokens.ts";
import { defined } from "../support/json.ts";
import { recoverFromModel } from "./faults.ts";
import { followUpFor } from "./follow-up.ts";
import { inputFields, needsPreparing, prepare } from "./prepare.ts";
import type { Run } from "./run.ts";
import { outOf, reserveCall } from "./spending.ts";
import { markFault, markStep } from "./steps.ts";

/** Gets the model's next turn, repeating the same completion through transport faults. */
export async function propose(run: Run): Promise<Turn> {
  run.turns += 1;
  const draft = run.turns === 1 ? draftOf(run) : undefined;
  if (!draft && needsPreparing(run)) await prepare(run);
  const turn = { ...turnFields(run), draft };
  for (;;) {
    run.checkClock();
    const inLine = draft ? [] : run.models.inLineFor(run.attempts);
    const [model] = inLine;
    const reservation = draft
      ? undefined
      : reserveCall(run, { rates: model?.rates, followUp: turn.followUp });
    const call: ProposeCall = {
      ...run.callFields(`turn-${run.turns}`),
      ...turn,
      model: model?.index,
      without: model?.without,
      maxOutputTokens: reservation?.maxOutputTokens,
    };
    const proposal = await run.perform(
      draft
        ? { kind: "draft" }
        : {
            kind: "model",
            ...defined({ model: model?.name, unmeteredCost: reservation?.cost || undefined }),
            unmeteredTokens: reservation?.tokens ?? 0,
          },
      () => run.ports.propose(call, `attempt ${run.attempts}`),
      settle,
    );
    if (proposal.kind === "fault") {
      await recoverFromModel(run, proposal, inLine);
      continue;
    }
    run.newestReply = proposal.excerpt;
    run.newestRepair = proposal.repair;
    if (reservation?.squeezedBy) stopIfCutOff(run, proposal, reservation.squeezedBy);
    return proposal;
  }
}

/** What every try at this turn says, whichever model it goes to. */
function turnFields(run: Run) {
  const { pinned, prepared, limits } = run;
  const { task } = pinned;
  const asked = { ...run.transcript, mayGather: run.evidenceActions < limits.maxEvidenceActions };
  return {
    ...inputFields(run),
    ...asked,
    messages: prepared?.messages,
    digests: task?.digests,
    followUp: task && followUpFor(task, { ...asked, narrowed: prepared?.narrowed }),
    attempt: run.attempts,
    cutsLoops: run.attempts < limits.maxAttempts || task?.goesOnElsewhere,
  };
}

function draftOf({ request: { draft, draftErrors, draftOrigin } }: Run): Draft | undefined {
  if (draft === undefined || draft === null) return undefined;
  return {
    text: typeof draft === "string" ? draft : JSON.stringify(draft),
    finishReason: draftOrigin?.finishReason,
    errors: draftErrors,
    forked: draftOrigin?.elapsedMs === undefined ? undefined : true,
  };
}

function stopIfCutOff(run: Run, turn: Turn & Proposal, part: keyof Spend): void {
  if (turn.finishReason !== "length" || turn.kind === "action") return;
  if (turn.verdict.kind !== "invalid") return;
  run.noteError(turn.verdict.errors[0]!);
  throw outOf(run, part);
}

function settle(proposal: Proposal, step: Step): void {
  for (const fact of CALL_FACTS)
    if (proposal[fact] !== undefined) Object.assign(step, { [fact]: proposal[fact] });

  const metered = step.inputTokens !== undefined && step.outputTokens !== undefined;
  const free = proposal.kind === "fault" && FAULTS[proposal.code].cost !== "unknown";
  if (metered || free) delete step.unmeteredTokens;
  if (step.cost !== undefined || free) delete step.unmeteredCost;

  if (proposal.kind === "fault") return markFault(step, proposal);
  if (proposal.kind === "action") return markStep(step, "asked_evidence");
  const { verdict } = proposal;
  if (verdict.kind === "forbidden") return markStep(step, "forbidden", [verdict.error]);
  if (verdict.kind === "invalid") return markStep(step, "invalid", verdict.errors);
  return markStep(step, proposal.kind === "job" ? "asked_dispatch" : "valid");
}
