import { drawOutcome } from "../analysis/views/run.ts";
import { LOOP_WORKFLOW } from "../contract/names.ts";
import { historyOf } from "../runtime/history/read-run.ts";
import { runHandle } from "../runtime/run-handle.ts";
import { NoWorkerError, UsageError } from "../support/errors.ts";
import { beginningOf } from "../temporal/records.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { note, type OutputFlags, printResult } from "./output.ts";

/** Prints the outcome, which is the recorded one if the run had already ended. */
export default async function cancel(id: string, flags: OutputFlags): Promise<number> {
  const outcome = await withSession(async (session) => {
    const { type } = beginningOf(await historyOf(session, id));
    if (type !== LOOP_WORKFLOW)
      throw new UsageError(`"${id}" is part of a ${type} workflow; stop a batch with Ctrl-C`);
    const handle = runHandle({ client: session.client }, id);
    await handle.cancel();
    return handle.result().catch((error: unknown) => {
      if (error instanceof NoWorkerError)
        note("The cancellation is recorded, but it takes a worker to end the run.");
      throw error;
    });
  });
  await printResult(flags, outcome, () => drawOutcome(outcome));
  return EXIT.ok;
}
