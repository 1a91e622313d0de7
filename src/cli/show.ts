import { cutBy, drawEntry, drawOutcome, drawStep } from "../analysis/views/run.ts";
import { printable } from "../analysis/views/table.ts";
import type { Step } from "../contract/outcome.ts";
import { readRun, type RunRecord } from "../runtime/history/read-run.ts";
import { clip, duration, plural } from "../support/text.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { type OutputFlags, printResult } from "./output.ts";

export default async function show(id: string, flags: OutputFlags): Promise<number> {
  const record = await withSession((session) => readRun(session, id));
  const { outcome, progress, running, timeLeftMs } = record;
  const unfinished = {
    status: running ? "running" : "terminated",
    operation: id,
    ...progress,
    timeLeftMs,
  };
  await printResult(flags, outcome ?? unfinished, () => drawTimeline(id, record));
  return EXIT.ok;
}

const hasReply = ({ kind, result }: Step) =>
  (kind === "model" || kind === "draft") && result !== "fault" && result !== "unanswered";

function drawTimeline(
  id: string,
  { outcome, progress, running, timeLeftMs, replies, taskQueue, unserved }: RunRecord,
): string {
  const unshown = [...replies];
  const steps = (progress?.steps ?? []).flatMap((step) => {
    const reply = hasReply(step) ? unshown.shift() : undefined;
    const quoted =
      reply === undefined
        ? []
        : [`         reply: ${clip(reply, 600).replaceAll("\n", "\n                ")}`];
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
