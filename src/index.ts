// The `mendloop` entry. Temporal's SDK loads only when a client is made.
import "./support/refuse-bundling.ts";

export { buildReport, type Report, type ReportOptions } from "./analysis/report.ts";
export type { BatchRun } from "./batch/driver.ts";
export type { BatchItem } from "./batch/feed.ts";
export type { BatchOptions } from "./batch/options.ts";
export {
  type Client,
  type ClientOptions,
  createClient,
  type Runner,
  type RunOptions,
} from "./client.ts";
export type { ItemResult } from "./contract/batch.ts";
export { ClientClosedError, NoWorkerError, UsageError } from "./support/errors.ts";
export type { Limits, SomeLimits } from "./contract/limits.ts";
export type * from "./contract/outcome.ts";
export type { RunRequest } from "./contract/request.ts";
export { succeeded } from "./contract/status.ts";
export type { ModelFunction, ModelRequest } from "./models/model.ts";
export type { Plan } from "./task/plans/plan.ts";
export { definePlanTask, type PlanTaskDefinition } from "./task/plans/plan-task.ts";
export { JobRejected } from "./schedulers/definition.ts";
export { reconcile, type Reconciled } from "./schedulers/reconcile.ts";
export type { JobStatus, SendContext } from "./schedulers/scheduler.ts";
export { type Checked, checkReply } from "./turn/check.ts";
export { fetchWithoutTimeout } from "./support/long-fetch.ts";
export type { Finding } from "./contract/finding.ts";
export type { Message, ModelReply, Part } from "./contract/messages.ts";
export type { ToolAnswer, ToolDefinition } from "./task/toolbox.ts";
export type { Check, EvidenceAction, TaskDefinition } from "./task/definition.ts";
export { defineTask, type Task } from "./task/task.ts";
export { loadTasks } from "./task/files/task-file.ts";
export type { RunHandle } from "./runtime/run-handle.ts";
export type { PolicyFunction, PolicyRule } from "./validation/policy.ts";
