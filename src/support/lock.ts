import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { runCommand } from "./command.ts";
import { codeOf } from "./errors.ts";

/** A lock that its holder has stopped renewing is taken over after this long, if the holder is gone. */
const STALE_MS = 3000;

export interface Lock {
  /** False once another process has taken it, as one on another machine may while this one is suspended. */
  held(): boolean;
  release(): Promise<void>;
}

/** Takes a lock that other processes respect. After `waitMs` it throws, with the code `ELOCKED`. */
export async function takeLock(path: string, waitMs: number): Promise<Lock> {
  const holderPath = `${path}.holder`;
  for (const giveUpAt = Date.now() + waitMs; ; await sleep(25)) {
    try {
      const pid = await livingHolder(holderPath);
      if (pid)
        throw Object.assign(new Error(`process ${pid}, which may be suspended, has it`), {
          code: "ELOCKED",
        });
      const unlock = await lock(path, {
        realpath: false,
        stale: STALE_MS,
        onCompromised: () => {},
      });
      const holder = [hostname(), process.pid, Date.now(), randomUUID()].join(" ");
      writeFileSync(holderPath, holder);
      const held = () => holderIn(holderPath) === holder;
      const release = async () => {
        if (!held()) return;
        rmSync(holderPath);
        await unlock().catch(() => {});
      };
      return { held, release };
    } catch (error) {
      if (codeOf(error) !== "ELOCKED" || Date.now() > giveUpAt) throw error;
    }
  }
}

export async function withLock<T>(
  path: string,
  waitMs: number,
  work: () => Promise<T>,
): Promise<T> {
  const taken = await takeLock(path, waitMs);
  try {
    return await work();
  } finally {
    await taken.release();
  }
}

function holderIn(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** The pid of another process of this machine that took the lock and has not ended. */
async function livingHolder(path: string): Promise<string | undefined> {
  const [host, pid, takenAt] = holderIn(path).split(" ");
  if (host !== hostname() || pid === String(process.pid)) return undefined;
  const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
  const { stdout } = await runCommand("ps", ["-o", "stat=", "-o", "lstart=", "-p", pid!], { env });
  const [, state, started] = /(\S+)\s+(.+)/.exec(stdout) ?? [];
  // A zombie has ended, and a process that began after the lock was taken only has its holder's pid.
  const living =
    state && !state.startsWith("Z") && Date.parse(`${started} UTC`) <= Number(takenAt) + 2000;
  return living ? pid : undefined;
}
