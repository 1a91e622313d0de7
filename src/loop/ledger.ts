// The only path to a scheduler.
import type { DispatchCall, Invalid, SendResult, Valid } from "../contract/calls.ts";
import { type Fault, FAULTS } from "../contract/faults.ts";
import { issue } from "../contract/issue.ts";
import type { LedgerEntry } from "../contract/outcome.ts";
import { EXCERPT_CHARS } from "../contract/sizes.ts";
import { quote } from "../support/text.ts";
import type { Run } from "./run.ts";
import { markStep } from "./steps.ts";
import { Stop } from "./stop.ts";

export function findSent(run: Run, job: Valid): LedgerEntry | undefined {
  return run.ledger.get(job.digest);
}

export function checkDispatchLimit(run: Run): void {
  if (run.ledger.size < run.limits.maxDispatches) return;
  throw new Stop("external_work", "Raise maxDispatches to allow another job");
}

const excerptOf = ({ value, stored }: Valid) =>
  stored ? (value as string) : quote(value, EXCERPT_CHARS);

/** The verdict on a job that the model asks for twice. It spends the attempt. */
export function repeatedJob(run: Run, job: Valid): Invalid {
  const message = "This job was already dispatched. Give your final answer, or a different job.";
  const errors = [issue("repeated_job", message)];
  markStep(run.steps.at(-1)!, "invalid", errors);
  return { kind: "invalid", reply: excerptOf(job), errors, patchable: false };
}

/** Returns only once the scheduler has confirmed the job. The reservation is never given back. */
export async function reserveAndSend(run: Run, job: Valid): Promise<void> {
  run.checkClock();
  checkDispatchLimit(run);
  const number = run.ledger.size + 1;
  const call: DispatchCall = {
    ...run.callFields(`dispatch-${number}`),
    job: job.value,
    stored: job.stored,
  };
  const entry: LedgerEntry = { key: call.key, state: "rejected" };
  run.ledger.set(job.digest, entry);

  for (;;) {
    const result = await send(run, entry, call, `dispatch ${number}`);
    if (result.kind === "confirmed") break;
    if (result.kind === "held") {
      call.ticket = result.ticket;
      continue;
    }
    const safe = result.kind === "rejected" || run.pinned.deduplicates;
    if (!result.retry || !safe) throw new Stop("scheduler", result.message);
    await run.backOff(result, "scheduler");
  }
  const sent = { job: excerptOf(job), receipt: entry.receipt };
  run.transcript.sent = [...run.transcript.sent, sent];
}

/** One try. The entry is `unknown` from before the send until the answer proves otherwise. */
async function send(
  run: Run,
  entry: LedgerEntry,
  call: DispatchCall,
  label: string,
): Promise<SendResult> {
  const before = entry.state;
  return run.perform(
    { kind: "dispatch", result: "unknown" },
    async () => {
      entry.state = "unknown";
      return asSendResult(await run.ports.dispatch({ ...call }, label));
    },
    (result, step) => {
      const errors = "message" in result ? [issue("scheduler", result.message)] : [];
      markStep(step, result.kind, errors);
      if (result.kind === "rejected") entry.state = before;
      if (result.kind === "confirmed") {
        entry.state = "confirmed";
        if (result.receipt !== undefined) entry.receipt = result.receipt;
      }
    },
  );
}

function asSendResult(result: SendResult | Fault): SendResult {
  if (result.kind !== "fault") return result;
  const { cure, cost } = FAULTS[result.code];
  const kind = cost === "unsent" ? "rejected" : "unknown";
  return { kind, message: result.message, retry: cure === "retry" };
}
