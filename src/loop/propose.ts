import type { Proposal, ProposeCall, Turn } from "../contract/calls.ts";
import { FAULTS } from "../contract/faults.ts";
import type { Step } from "../contract/outcome.ts";
import { tokensCharged } from "../contract/tokens.ts";
import { defined } from "../support/json.ts";
import { type Reservation, reserveTokens } from "./budget.ts";
import { recoverFrom } from "./faults.ts";
import { followUpFor } from "./follow-up.ts";
import { inputFields, needsPreparing, prepare } from "./prepare.ts";
import type { Run } from "./run.ts";
import { markFault, markStep } from "./steps.ts";
import { Stop } from "./stop.ts";

/** Gets the model's next turn, repeating the same completion through transport faults. */
export async function propose(run: Run): Promise<Turn> {
  run.turns += 1;
  const draft = run.turns === 1 ? draftOf(run) : undefined;
  if (!draft && needsPreparing(run)) await prepare(run);
  const { task } = run.pinned;
  const asked = {
    ...run.transcript,
    mayGather: run.evidenceActions < run.limits.maxEvidenceActions,
  };
  for (;;) {
    run.checkClock();
    const reservation = draft ? undefined : reserve(run);
    const call: ProposeCall = {
      ...run.callFields(`turn-${run.turns}`),
      ...inputFields(run),
      ...asked,
      messages: run.prepared?.messages,
      digests: task?.digests,
      followUp: task && followUpFor(task, asked),
      attempt: run.attempts,
      maxOutputTokens: reservation?.maxOutputTokens,
      draft,
    };
    const proposal = await run.perform(
      draft
        ? { kind: "draft" }
        : {
            kind: "model",
            ...defined({ model: task?.model }),
            unmeteredTokens: reservation?.tokens ?? 0,
          },
      () => run.ports.propose(call, `attempt ${run.attempts}`),
      settle,
    );
    if (proposal.kind === "fault") {
      await recoverFrom(run, proposal);
      continue;
    }
    run.newestReply = proposal.excerpt;
    if (reservation?.squeezed) stopIfCutOff(run, proposal);
    return proposal;
  }
}

function draftOf({ request: { draft, draftOrigin } }: Run): ProposeCall["draft"] {
  if (draft === undefined || draft === null) return undefined;
  const text = typeof draft === "string" ? draft : JSON.stringify(draft);
  return { text, finishReason: draftOrigin?.finishReason };
}

function reserve(run: Run): Reservation | undefined {
  const { maxTokens } = run.limits;
  if (maxTokens === undefined) return undefined;
  const left =
    Math.min(maxTokens, run.ports.sharedTokens?.() ?? maxTokens) - tokensCharged(run.steps);
  const reservation = reserveTokens({ ...run.pinned, ...run.prepared }, left, run.transcript);
  if (!reservation) throw outOfTokens(run);
  return reservation;
}

function stopIfCutOff(run: Run, turn: Turn & Proposal): void {
  if (turn.finishReason !== "length" || turn.kind === "action") return;
  if (turn.verdict.kind !== "invalid") return;
  run.noteError(turn.verdict.errors[0]!);
  throw outOfTokens(run);
}

function outOfTokens(run: Run): Stop {
  if ((run.ports.sharedTokens?.() ?? Infinity) > run.limits.maxTokens!) {
    return new Stop(
      "external_work",
      "Raise maxTokens, or lower maxOutputTokens or the size of the prompt",
    );
  }
  run.starved = true;
  return new Stop("external_work", "Raise the batch's token limit, and run the item again");
}

function settle(proposal: Proposal, step: Step): void {
  const { model, inputTokens, outputTokens, finishReason, recovered, repair } = proposal;
  Object.assign(
    step,
    defined({ model, inputTokens, outputTokens, finishReason, recovered, repair }),
  );

  const metered = inputTokens !== undefined && outputTokens !== undefined;
  if (metered || (proposal.kind === "fault" && FAULTS[proposal.code].cost !== "unknown")) {
    delete step.unmeteredTokens;
  }

  if (proposal.kind === "fault") return markFault(step, proposal);
  if (proposal.kind === "action") return markStep(step, "asked_evidence");
  const { verdict } = proposal;
  if (verdict.kind === "forbidden") return markStep(step, "forbidden", [verdict.error]);
  if (verdict.kind === "invalid") return markStep(step, "invalid", verdict.errors);
  return markStep(step, proposal.kind === "job" ? "asked_dispatch" : "valid");
}
