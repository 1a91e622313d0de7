export const DEFAULT_TASK_QUEUE = "mendloop";
export const LOOP_WORKFLOW = "repairLoop";
export const BATCH_WORKFLOW = "repairBatch";
export const PAYLOAD_WORKFLOW = "mendloopPayload";
export const JOB_TOOL = "dispatch_job";
export const PROGRESS_QUERY = "progress";
export const GRANT_SIGNAL = "grant";
export const PROPOSALS_SIGNAL = "proposals";

/** The `type` of the failure that carries a `failed` outcome in its details. */
export const FAILURE_TYPE = "MendloopFailed";

/** Keyword search attributes. */
export const SEARCH_ATTRIBUTES = {
  task: "MendloopTask",
  status: "MendloopStatus",
  reason: "MendloopReason",
  error: "MendloopError",
} as const;

export const TASK_ATTRIBUTE = { name: SEARCH_ATTRIBUTES.task, type: "KEYWORD" } as const;
