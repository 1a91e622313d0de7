// Remembers which file a task came from, so that `reconcile ID` can find its scheduler. It is kept
// here and not in the history, where anyone who can start a workflow could name a file to load.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { homeDirectory } from "../support/paths.ts";
import type { AnyTask } from "../task/task.ts";

const entryFor = (name: string, taskQueue = "") =>
  join(homeDirectory(), "tasks", hash("sha256", `${taskQueue} ${name}`));

export function rememberTask(task: AnyTask | undefined, path: string, taskQueue: string): void {
  if (!task?.scheduler) return;
  try {
    for (const entry of [entryFor(task.name, taskQueue), entryFor(task.name)]) {
      mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
      writeFileSync(entry, resolve(path));
    }
  } catch {
    // In a read-only folder, `reconcile` asks for --task instead.
  }
}

export function recallTask(name: string, taskQueue?: string): string | undefined {
  const entry = [entryFor(name, taskQueue), entryFor(name)].find((path) => existsSync(path));
  return entry && readFileSync(entry, "utf8");
}
