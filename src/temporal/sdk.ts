// Temporal's SDK, which is CommonJS. An `import` would have Node scan its source for export names
// before running it, at every start.
import { createRequire } from "node:module";

/** Bundlers do not follow this, so their build gets as far as `support/refuse-bundling.ts`. */
const load = (name: string): unknown => createRequire(import.meta.url)(name);

export const { ApplicationFailure, Context } = load(
  "@temporalio/activity",
) as typeof import("@temporalio/activity");
export const { Client } = load("@temporalio/client") as typeof import("@temporalio/client");
export const {
  bundleWorkflowCode,
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} = load("@temporalio/worker") as typeof import("@temporalio/worker");

export const { version: sdkVersion } = load("@temporalio/worker/package.json") as {
  version: string;
};

export const loadTesting = () =>
  load("@temporalio/testing") as typeof import("@temporalio/testing");
