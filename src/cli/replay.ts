import { existsSync } from "node:fs";
import { drawOutcome, drawStep } from "../analysis/views/run.ts";
import { converterForFiles } from "../runtime/embedded/protection.ts";
import { historyOf } from "../runtime/history/read-run.ts";
import { parseHistory, type Replayed, replayHistory, stateOf } from "../runtime/history/replay.ts";
import { UsageError } from "../support/errors.ts";
import { openSource, readAll } from "../support/text-file.ts";
import { printable } from "../support/text.ts";
import type { Decision } from "../workflows/operation/observe.ts";
import { configuredConverter, withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { note, type OutputFlags, printResult } from "./output.ts";

export default async function replay(idOrFile: string, flags: OutputFlags): Promise<number> {
  const isFile = idOrFile === "-" || idOrFile.endsWith(".json") || existsSync(idOrFile);
  const { decisions, disagreement } = await (isFile ? fromFile(idOrFile) : fromServer(idOrFile));
  const agrees = disagreement === undefined;
  const agreement =
    decisions.length > 0
      ? "The code agrees with the history."
      : "The history holds no decision to replay.";
  const verdict = agrees ? agreement : "The code no longer agrees with the history.";
  const several = new Set(decisions.map((decision) => stateOf(decision).operation)).size > 1;
  const lines = decisions.map(
    (decision) =>
      (several ? `${printable(stateOf(decision).operation)}\n` : "") + drawDecision(decision),
  );
  await printResult(flags, { agrees, disagreement, decisions }, () =>
    [...lines, verdict].join("\n"),
  );
  if (disagreement) note(disagreement);
  return agrees ? EXIT.ok : EXIT.failed;
}

async function fromFile(path: string): Promise<Replayed> {
  const json = await readAll(await openSource(path));
  return replayHistory(parseHistory(json, path, converterForFiles(await configuredConverter())));
}

function fromServer(operation: string): Promise<Replayed> {
  return withSession(async (session) => {
    const recorded = await historyOf(session, operation);
    const id = recorded.workflowId;
    const replayed = await replayHistory(recorded);
    const decisions = replayed.decisions.filter(
      (decision) => id === operation || stateOf(decision).operation === operation,
    );
    if (id !== operation && !replayed.states.has(operation))
      throw new UsageError(`${id} has no record of "${operation}"`);
    return { ...replayed, decisions };
  });
}

function drawDecision(decision: Decision): string {
  if ("outcome" in decision) return drawOutcome(decision.outcome);
  const { attempts, limits, elapsedMs, dispatches } = decision.progress;
  const ledger = dispatches.map(({ state }) => state).join(", ") || "empty";
  const state = `clock ${elapsedMs} of ${limits?.deadline} ms, attempt ${attempts} of ${limits?.maxAttempts}, ledger ${ledger}`;
  return `${drawStep(decision.step)}\n         [${state}]`;
}
