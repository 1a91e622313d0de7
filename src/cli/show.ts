import { drawCall } from "../analysis/views/call.ts";
import { cutBy, drawEntry, drawOutcome, drawStep } from "../analysis/views/run.ts";
import type { Step } from "../contract/outcome.ts";
import { type CallRecord, callRecordOf, replyOf, turnsOf } from "../runtime/history/attempts.ts";
import { historyOf, readRun, type RunRecord } from "../runtime/history/read-run.ts";
import { UsageError } from "../support/errors.ts";
import { clip, duration, plural, printable } from "../support/text.ts";
import type { Recorded } from "../temporal/records.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { type OutputFlags, printResult } from "./output.ts";

/** The timeline quotes this much of each reply, and `--attempt` gives the rest. */
const REPLY_CHARS = 600;

export default async function show(
  id: string,
  flags: OutputFlags & { attempt?: number },
): Promise<number> {
  await withSession(async (session) => {
    const recorded = await historyOf(session, id);
    await (flags.attempt === undefined
      ? showRun(recorded, id, flags)
      : showAttempt(recorded, id, flags.attempt, flags));
  });
  return EXIT.ok;
}

async function showRun(recorded: Recorded, id: string, flags: OutputFlags): Promise<void> {
  const record = await readRun(recorded, id);
  const { outcome, progress, running, timeLeftMs } = record;
  const unfinished = {
    status: running ? "running" : "terminated",
    operation: id,
    ...progress,
    timeLeftMs,
  };
  const replies: string[] = [];
  for (const turn of flags.json ? [] : await turnsOf(recorded, id)) {
    if (!turn.result || turn.result.kind === "fault") continue;
    const { reply } = await replyOf(recorded, turn);
    replies.push(turn.result.excerpt ?? clip(reply ?? "", REPLY_CHARS));
  }
  await printResult(flags, outcome ?? unfinished, () => drawTimeline(id, record, replies));
}

/** An attempt may take several calls, for retries, evidence and jobs. The last one decides it. */
async function showAttempt(
  recorded: Recorded,
  id: string,
  attempt: number,
  flags: OutputFlags,
): Promise<void> {
  const turns = await turnsOf(recorded, id);
  const calls: CallRecord[] = [];
  for (const turn of turns)
    if (turn.call.attempt === attempt) calls.push(await callRecordOf(recorded, turn));
  if (calls.length === 0) {
    const made = turns.at(-1)?.call.attempt ?? 0;
    throw new UsageError(
      `--attempt: "${id}" has no attempt ${attempt}; its history holds ${plural(made, "attempt")}`,
    );
  }
  const earlierCalls = calls.slice(0, -1).map(({ input: _input, ...call }) => call);
  await printResult(flags, { id, ...calls.at(-1), earlierCalls }, () =>
    calls.map(drawCall).join("\n\n"),
  );
}

const hasReply = ({ kind, result }: Step) =>
  (kind === "model" || kind === "draft") && result !== "fault" && result !== "unanswered";

function drawTimeline(
  id: string,
  { outcome, progress, running, timeLeftMs, taskQueue, unserved }: RunRecord,
  replies: string[],
): string {
  const unshown = [...replies];
  const steps = (progress?.steps ?? []).flatMap((step) => {
    const reply = hasReply(step) ? unshown.shift() : undefined;
    const quoted =
      reply === undefined
        ? []
        : [`         reply: ${clip(reply, REPLY_CHARS).replaceAll("\n", "\n                ")}`];
    return [drawStep(step, cutBy(outcome)), ...quoted];
  });
  const limits = progress?.limits;
  const heading = `${id}${limits ? `: ${progress.task}, up to ${plural(limits.maxAttempts, "attempt")} within ${duration(limits.deadline)}` : ""}`;
  const state = [
    `running: attempt ${progress?.attempts ?? 0}`,
    timeLeftMs !== undefined && `${duration(timeLeftMs)} left`,
    unserved && `no worker on the task queue "${taskQueue}" is answering for it`,
  ];
  const end = outcome
    ? [drawOutcome(outcome)]
    : [
        running ? state.filter(Boolean).join(", ") : "terminated before it had an outcome",
        ...(progress?.dispatches ?? []).map(drawEntry),
      ];
  return printable([heading, ...steps, ...end].join("\n"));
}
