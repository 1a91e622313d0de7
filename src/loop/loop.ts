import type { Forbidden, Valid, Verdict } from "../contract/calls.ts";
import type { Outcome } from "../contract/outcome.ts";
import { gatherEvidence } from "./evidence.ts";
import { checkDispatchLimit, findSent, repeatedJob, reserveAndSend } from "./ledger.ts";
import { outcomeOfStop } from "./outcome.ts";
import { propose } from "./propose.ts";
import { keepForRepair } from "./rejections.ts";
import type { Run } from "./run.ts";
import { Stop } from "./stop.ts";

/** The one loop. Single runs, batch items, plan repairs, experiments and tests all call it. */
export async function runLoop(run: Run): Promise<Outcome> {
  try {
    const answer = (run.answer = await validAnswer(run));
    if (run.request.dispatch && !findSent(run, answer)) await reserveAndSend(run, answer);
    const status = findSent(run, answer) ? "dispatched" : "accepted_draft";
    return { status, value: answer.value, ...run.progress() };
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    const { hasScheduler = true } = run.pinned;
    return outcomeOfStop(run.progress(), error, { lastReply: run.lastReply, hasScheduler });
  }
}

async function validAnswer(run: Run): Promise<Valid> {
  run.checkClock();
  if (run.request.dispatch) checkDispatchLimit(run);
  while (run.attempts < run.limits.maxAttempts) {
    const verdict = await attempt(run);
    if (verdict.kind === "forbidden") stopForPolicy(run, verdict);
    run.grounding = verdict.grounding;
    if (verdict.kind === "valid") return verdict;
    keepForRepair(run, verdict);
  }
  throw new Stop("attempts");
}

/** Takes turns until the model answers. A turn that spends no attempt spends a job or an action. */
async function attempt(run: Run): Promise<Verdict> {
  run.attempts += 1;
  for (;;) {
    const turn = await propose(run);
    switch (turn.kind) {
      case "answer":
        return turn.verdict;
      case "action": {
        const forbidden = await gatherEvidence(run, turn);
        if (forbidden) return forbidden;
        break;
      }
      case "job": {
        const job = turn.verdict;
        if (job.kind === "valid" && findSent(run, job)) return repeatedJob(run, job);
        checkDispatchLimit(run);
        if (job.kind !== "valid") return job;
        await reserveAndSend(run, job);
        break;
      }
    }
  }
}

function stopForPolicy(run: Run, { error, hint }: Forbidden): never {
  run.noteError(error);
  throw new Stop("policy", hint);
}
