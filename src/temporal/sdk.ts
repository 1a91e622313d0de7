// Temporal's SDK, which is CommonJS. An `import` would have Node scan its source for export names
// before running it, at every start.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

export const { ApplicationFailure, Context } =
  require("@temporalio/activity") as typeof import("@temporalio/activity");
export const { Client } = require("@temporalio/client") as typeof import("@temporalio/client");
export const { msToTs } =
  require("@temporalio/common/time") as typeof import("@temporalio/common/time");
export const { decodeArrayFromPayloads, decodeOptionalFailureToOptionalError, loadDataConverter } =
  require("@temporalio/common/internal/internal-non-workflow") as typeof import("@temporalio/common/internal/internal-non-workflow");
export const {
  bundleWorkflowCode,
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} = require("@temporalio/worker") as typeof import("@temporalio/worker");

export const { version: sdkVersion } = require("@temporalio/worker/package.json") as {
  version: string;
};
