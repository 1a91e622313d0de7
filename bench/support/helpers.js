// The tests' helpers, which are TypeScript, for scripts that run on plain Node.
import { createJiti } from "jiti";

export const loadHelper = (name) =>
  createJiti(import.meta.url).import(`../../test/helpers/${name}.ts`);

export const { CLI, launch, launchCli, ROOT } = await loadHelper("cli");
export const { evalJob, FORBIDDEN, job, MALFORMED, VALID } = await loadHelper("eval-job");
export const { BRANCHES, FILES, GOAL, GOOD_PLAN, makeRepository, SETTINGS } =
  await loadHelper("plan-cases");
export const { seeded } = await loadHelper("random");
export const { modelServer, promptOf, schedulerServer } = await loadHelper("servers");
