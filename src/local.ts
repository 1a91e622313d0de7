// The `mendloop/local` entry. It knows nothing of Temporal, and the build bundles it into few files.
export type { Finding } from "./contract/finding.ts";
export type { Limits, SomeLimits } from "./contract/limits.ts";
export type { Message, ModelReply } from "./contract/messages.ts";
export type * from "./contract/outcome.ts";
export { succeeded } from "./contract/status.ts";
export { mend, type MendOptions, type MendToolOptions } from "./in-process/mend.ts";
export type { ModelFunction, ModelRequest } from "./models/model.ts";
export { UsageError } from "./support/errors.ts";
export type { ToolAnswer, ToolDefinition } from "./task/toolbox.ts";
