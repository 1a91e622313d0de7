// A seal does not stop a payload from being used again where it belongs. Anyone can reset a workflow,
// start its id again with its own input, or schedule one of its activities twice. So the home keeps
// a file for each workflow id, which says which run is the owner's and which calls it has made.
import { hash, randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

const STARTED = "started";

export interface Execution {
  workflowId: string;
  runId: string;
}

const nameOf = (workflowId: string) => hash("sha256", workflowId).slice(0, 32);
const folderIn = (home: string) => join(home, "claims");
const fileOf = (home: string, workflowId: string) => join(folderIn(home), nameOf(workflowId));
const retiredFile = (home: string) => join(folderIn(home), "retired");
const contentsOf = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : "");

function append(home: string, file: string, lines: string[]): void {
  if (!existsSync(folderIn(home))) mkdirSync(folderIn(home), { recursive: true, mode: 0o700 });
  appendFileSync(file, lines.map((line) => `${line}\n`).join(""), { mode: 0o600 });
}

/** Makes this the owner's run of its id, in place of any earlier one. */
export function recordStart(home: string, { workflowId, runId }: Execution): void {
  append(home, fileOf(home, workflowId), [`${STARTED} ${runId}`]);
}

/** Where no start was recorded, as for a plain Temporal client, the first run to call is the owner's. */
export function isOwnersRun(home: string, { workflowId, runId }: Execution): boolean {
  const lines = contentsOf(fileOf(home, workflowId));
  if (lines === "") return !contentsOf(retiredFile(home)).includes(nameOf(workflowId));
  const decidingLine = lines.lastIndexOf(`\n${STARTED} `) + 1;
  return lines.startsWith(runId, lines.indexOf(" ", decidingLine) + 1);
}

/** True only once for each activity. Of workers that race, the first to append has it. */
export function claimCall(home: string, execution: Execution, activityId: string): boolean {
  const file = fileOf(home, execution.workflowId);
  const call = `called ${execution.runId} ${encodeURIComponent(activityId)} `;
  const claimant = randomUUID().slice(0, 8);
  append(home, file, [call + claimant]);
  const claims = contentsOf(file);
  return claims.startsWith(claimant, claims.indexOf(call) + call.length);
}

/** Frees the files of deleted workflows. A line stays for each, as someone may have kept its input. */
export function retire(home: string, workflowIds: string[]): void {
  const claimed = workflowIds.filter((id) => existsSync(fileOf(home, id)));
  append(home, retiredFile(home), claimed.map(nameOf));
  for (const id of claimed) rmSync(fileOf(home, id), { force: true });
}
