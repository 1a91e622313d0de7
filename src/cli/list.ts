import { z } from "zod";
import { parseOrExplain } from "../contract/parse.ts";
import { listRuns, type RunFilter } from "../history/list.ts";
import { drawTable } from "../views/table.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { type OutputFlags, printResult } from "./output.ts";

export default async function list(
  flags: OutputFlags & RunFilter & { limit: number },
): Promise<number> {
  const limit = parseOrExplain(z.int().min(1), flags.limit, "--limit");
  const runs = await withSession(({ client }) => listRuns(client, flags, limit));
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
