// One run from a cold process: server, worker, workflow.
import { evalJob } from "../support/helpers.js";
import { stockServer, textbook } from "./index.js";

const run = await textbook(await stockServer(), {
  baseUrl: process.argv[2],
  schema: evalJob().schema,
  deadlineMs: 10_000,
});
process.exit((await run("cold")).value ? 0 : 1);
