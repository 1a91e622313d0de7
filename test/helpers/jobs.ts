import { defineTask } from "../../src/index.ts";

/** A value that would do harm anywhere it was read as more than data. */
export const HOSTILE = {
  note: "'; touch pwned; $(touch pwned) `touch pwned` $(HOME)\n#SBATCH --wrap=x\n--all, é",
};

export const sendingTask = (scheduler, limits) =>
  defineTask({
    name: "send",
    model: () => JSON.stringify(HOSTILE),
    prompt: "-",
    schema: true,
    scheduler,
    limits: { maxDispatches: 1, ...limits },
  });

/** Sends as the loop would, releasing a job that comes back held. */
export async function sendDirectly({ scheduler }, job, key) {
  const context = { key, expiresAt: Date.now() + 60_000, signal: new AbortController().signal };
  const result = await scheduler.send(job, context);
  return result.kind === "held"
    ? scheduler.send(job, { ...context, ticket: result.ticket })
    : result;
}
