// Whose results a file may hold.
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { UsageError } from "../support/errors.ts";
import { type Manifest, readManifest, unrelatedFile } from "./files/results.ts";

export interface Identity extends Pick<Manifest, "total" | "task" | "question" | "items"> {
  name: string;
  id?: string;
  /** Whether an item may send a job. */
  sendsJobs?: boolean;
}

/** The manifest of the batch that `path` belongs to, or of a new one if it is empty. */
export function manifestFor(
  path: string,
  { name, id, sendsJobs, ...identity }: Identity,
): Manifest {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile())
    throw new UsageError(`${path}: this is not a regular file; choose another --out`);
  // Read even if it is of no use, so that a stranger of the same name is refused.
  const beside = readManifest(path);
  const earlier = stats && beside;
  const sameId = id === undefined || earlier?.id === id;
  const empty = !stats || stats.size === 0;
  const jobsMayBeOut = sendsJobs && earlier?.settled === false;
  if (earlier && sameId && (earlier.task === identity.task || !empty || jobsMayBeOut))
    return earlier;
  if (empty) {
    // Its items are filled in once any results that the server has for this id are known to match.
    const fresh = id ?? `${name}-batch-${randomBytes(6).toString("hex")}`;
    return { version: 2, id: fresh, round: 1, tokensReplaced: 0, ...identity, items: "" };
  }
  if (!earlier) throw unrelatedFile(path);
  throw new UsageError(
    `${path}: it holds the results of the batch "${earlier.id}"; choose another --out`,
  );
}
