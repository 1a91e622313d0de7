import { setImmediate, setTimeout as sleep } from "node:timers/promises";

const BLOCKED_MS = 100;
/** Enough for a result to reach the server, and the run's next call to come back. */
const BREATH_MS = 60;

let queue: Promise<void> = Promise.resolve();

/**
 * Resolves for one caller at a time, each in its own turn of the event loop. Replies that arrive
 * together would otherwise have their checks run back to back, and if those block, the first result
 * would wait for the last.
 */
export function takeTurn(): Promise<void> {
  return (queue = queue.then(async () => {
    const before = performance.now();
    await setImmediate();
    if (performance.now() - before > BLOCKED_MS) await sleep(BREATH_MS);
  }));
}
