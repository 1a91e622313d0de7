// Temporal's SDK, which is CommonJS. An `import` would have Node scan its source for export names
// before running it, at every start.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

export const { ApplicationFailure, Context } =
  require("@temporalio/activity") as typeof import("@temporalio/activity");
export const { Client } = require("@temporalio/client") as typeof import("@temporalio/client");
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
