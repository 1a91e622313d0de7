// Interrupts synchronous work, which no timer or signal can: a regular expression, above all.
import { type Context, createContext, Script } from "node:vm";

/** How long one check of one value may hold up the process. A full-sized reply needs a twentieth. */
const CHECK_LIMIT_MS = 500;
const MAX_TRIES = 4;

/** A check that gave no verdict. The message says why, as a clause. */
export class UnfinishedCheck extends Error {}

export class OutOfTime extends UnfinishedCheck {}

/** The context isolates nothing. It is only the way to V8's watchdog. */
let runner: { script: Script; context: Context } | undefined;

/** `work` may be cut off at any point, and may be run again if the machine was too busy to run it. */
export function withinTime<T>(work: () => T, limitMs = CHECK_LIMIT_MS): T {
  const { script, context } = (runner ??= {
    script: new Script("work()"),
    context: createContext(),
  });
  for (let tries = 1; ; tries += 1) {
    const before = process.cpuUsage();
    context.work = work;
    try {
      return script.runInContext(context, { timeout: limitMs, displayErrors: false }) as T;
    } catch (error) {
      if ((error as NodeJS.ErrnoException)?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      const { user, system } = process.cpuUsage(before);
      if ((user + system) / 1000 > limitMs / 4 || tries === MAX_TRIES)
        throw new OutOfTime(`it took more than ${limitMs} ms`);
    } finally {
      context.work = undefined;
    }
  }
}
