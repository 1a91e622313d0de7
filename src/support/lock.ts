import { lock } from "proper-lockfile";

/** A lock left by a killed process is taken over after this long. */
const STALE_MS = 3000;

/** Takes a lock that other processes respect, waiting up to `waitMs`. Returns its release. */
export function takeLock(path: string, waitMs: number): Promise<() => Promise<void>> {
  return lock(path, {
    realpath: false,
    stale: STALE_MS,
    retries: { retries: waitMs / 25, minTimeout: 25, factor: 1 },
    // A laptop that slept finds its lock stale. The default is to crash.
    onCompromised: () => {},
  });
}

export async function withLock<T>(
  path: string,
  waitMs: number,
  work: () => Promise<T>,
): Promise<T> {
  const release = await takeLock(path, waitMs);
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}
