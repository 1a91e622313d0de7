// The `mendloop/workflow` entry. Nothing it reaches may import a Node built-in or zod.
export type * from "../contract/outcome.ts";
export type { RunRequest } from "../contract/request.ts";
export { succeeded } from "../contract/status.ts";
export { repairBatch } from "./batch/repair-batch.ts";
export {
  type ChildOptions,
  type InlineOptions,
  repairAsChild,
  repairInline,
} from "./from-workflow.ts";
export { repairLoop } from "./repair-loop.ts";
export type { LiveProgress } from "../loop/run.ts";
