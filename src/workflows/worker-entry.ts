// What mendloop's own workers bundle. Every export here can be started as a workflow. All
// runs share these modules, so none that they import may keep state.
import "./cheap-promises.ts";

export { repairBatch } from "./batch/repair-batch.ts";
export { repairLoop } from "./repair-loop.ts";
