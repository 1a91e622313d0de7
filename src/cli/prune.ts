import parseDuration from "parse-duration";
import { askForCompaction, awaitsCompaction, databaseBytes } from "../runtime/embedded/database.ts";
import { deleteWorkflows, findPrunable } from "../runtime/prune.ts";
import type { Session } from "../runtime/session.ts";
import { UsageError } from "../support/errors.ts";
import { plural } from "../support/text.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { type OutputFlags, printResult } from "./output.ts";

interface Flags extends OutputFlags {
  olderThan: string;
  dryRun?: boolean;
  cluster?: boolean;
}

export default async function prune(flags: Flags): Promise<number> {
  const { dryRun = false } = flags;
  const cutoff = new Date(Date.now() - ageOf(flags.olderThan));
  const { home, bytesBefore, ...counts } = await withSession((session) =>
    pruneOn(session, cutoff, flags),
  );
  // The database is compacted as the session closes, if no other command is using it.
  const disk =
    home && !dryRun
      ? { compacted: !awaitsCompaction(home), bytesBefore, bytesAfter: databaseBytes(home) }
      : undefined;

  const batches = `${counts.batches} ${counts.batches === 1 ? "batch" : "batches"}`;
  const lines = [
    `${dryRun ? "Would delete" : "Deleted"} ${plural(counts.runs, "run")} and ${batches} that ended before ${cutoff.toISOString()}.`,
  ];
  if (disk?.compacted)
    lines.push(
      `The database went from ${megabytes(bytesBefore)} to ${megabytes(disk.bytesAfter)}.`,
    );
  else if (disk)
    lines.push("The disk space comes back when the last command that uses this home exits.");
  await printResult(flags, { dryRun, cutoff, ...counts, ...disk }, () => lines.join("\n"));
  return EXIT.ok;
}

async function pruneOn({ client, name, home }: Session, cutoff: Date, { dryRun, cluster }: Flags) {
  if (!home && !cluster && !dryRun)
    throw new UsageError(
      `${name} is not the embedded server, and may hold other people's runs; add --cluster to prune its whole namespace`,
    );
  const bytesBefore = home ? databaseBytes(home) : 0;
  const { runs, batches, workflows } = await findPrunable(client, cutoff);
  if (!dryRun) {
    await deleteWorkflows(client, home, workflows);
    if (home) askForCompaction(home);
  }
  return { home, bytesBefore, runs, batches, workflows: workflows.length };
}

/** The unit is required, as a bare 30 could mean days as well as milliseconds. */
function ageOf(text: string): number {
  const ms = /^(\d+(\.\d+)? ?(ms|s|m|h|d|w|y)|0)$/.test(text) ? parseDuration(text) : null;
  if (ms === null)
    throw new UsageError("--older-than: write an age with its unit, such as 30d or 12h");
  return ms;
}

const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
