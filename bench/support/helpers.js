// The tests' helpers, which are TypeScript, for scripts that run on plain Node.
import { createJiti } from "jiti";

const load = (name) => createJiti(import.meta.url).import(`../../test/helpers/${name}.ts`);

export const { CLI, launch, launchCli, ROOT } = await load("cli");
export const { evalJob, FORBIDDEN, job, MALFORMED, VALID } = await load("eval-job");
export const { BRANCHES, FILES, GOAL, GOOD_PLAN, makeRepository, SETTINGS } =
  await load("plan-cases");
export const { seeded } = await load("random");
export const { modelServer, promptOf, schedulerServer } = await load("servers");
