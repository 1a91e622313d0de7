import { z } from "zod";
import { drawTable } from "../analysis/views/table.ts";
import { listRuns, type RunFilter } from "../runtime/history/list.ts";
import { parseOrExplain } from "../support/parse.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { note, type OutputFlags, printResult } from "./output.ts";

export default async function list(
  flags: OutputFlags & RunFilter & { limit: number },
): Promise<number> {
  const limit = parseOrExplain(z.int().min(1), flags.limit, "--limit");
  const runs = await withSession(async ({ client, name }) => {
    const found = await listRuns(client, flags, limit);
    if (found.length === 0 && !flags.json)
      note(`Looked on ${name}. A batch's items are in its results file.`);
    return found;
  });
  const rows = runs.map(({ id, task = "", status = "", reason = "", error = "", startedAt }) => [
    id,
    task,
    status,
    reason,
    error,
    startedAt,
  ]);
  await printResult(flags, runs, () =>
    runs.length === 0
      ? "No runs."
      : drawTable([["ID", "TASK", "STATUS", "REASON", "LAST ERROR", "STARTED"], ...rows]),
  );
  return EXIT.ok;
}
