// What mendloop's own workers bundle. Every export here can be started as a workflow.
export { repairBatch } from "./batch/repair-batch.ts";
export { repairLoop } from "./repair-loop.ts";
