import parseDuration from "parse-duration";
import { z } from "zod";
import { drawTable } from "../analysis/views/table.ts";
import { listRuns, type RunFilter } from "../runtime/history/list.ts";
import { messageOf, UsageError } from "../support/errors.ts";
import { parseOrExplain } from "../support/parse.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { note, type OutputFlags, printResult } from "./output.ts";

export default async function list(
  flags: OutputFlags & Omit<RunFilter, "since"> & { limit: number; since?: string },
): Promise<number> {
  const limit = parseOrExplain(z.int().min(1), flags.limit, "--limit");
  const items = flags.items ?? (flags.reason ?? flags.error) !== undefined;
  const filter = {
    ...flags,
    items,
    onUnreadable: (id: string, error: unknown) =>
      note(`The items of ${id} could not be read: ${messageOf(error)}`),
    since: flags.since === undefined ? undefined : timeOf(flags.since),
  };
  const runs = await withSession(async ({ client, name }) => {
    const found = await listRuns(client, filter, limit);
    if (found.length === 0 && !flags.json)
      note(`Looked on ${name}.${items ? "" : " Add --items to list the items of batches too."}`);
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

function timeOf(since: string): Date {
  const ago = /^[\d.]+ ?[a-z]+$/i.test(since) ? parseDuration(since) : null;
  // JavaScript takes a date alone for UTC, but a date with a time for local time.
  const dated = /^\d{4}-\d\d-\d\d/.test(since) ? since.replace(/^.{10}$/, "$&T00:00") : "";
  const time = new Date(ago === null ? dated : Date.now() - ago);
  if (!Number.isNaN(time.getTime())) return time;
  throw new UsageError(
    "--since: give a time ago with its unit, such as 2h or 7d, or a date, such as 2027-01-31",
  );
}
