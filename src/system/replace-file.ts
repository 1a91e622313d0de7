import { randomUUID } from "node:crypto";
import { renameSync, writeFileSync } from "node:fs";

/** A reader, or a crash, finds the old content or the new, and never a part. */
export function replaceFile(path: string, content: string, mode?: number): void {
  const staging = `${path}.${randomUUID()}`;
  writeFileSync(staging, content, { mode });
  renameSync(staging, path);
}
