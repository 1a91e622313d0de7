import { hash } from "node:crypto";
import { UsageError } from "../support/errors.ts";
import { fingerprintOf } from "../task/fingerprint.ts";
import type { AnyTask } from "../task/task.ts";
import { Admission } from "./admission.ts";
import { fingerprintIn, privateQueue } from "./queues.ts";
import { exportsMetrics } from "./sdk-runtime.ts";
import { type Serving, serveTasks } from "./serving.ts";
import type { Session } from "./session.ts";

/**
 * The workers of a client that serves its own tasks. Its queue is named after their definitions
 * and is its alone, so two programs never serve each other's runs by chance.
 */
export class OwnWorkers {
  readonly taskQueue: string;
  readonly admission = new Admission();
  private readonly fingerprint: string;
  private readonly serving = new Map<string, Promise<Serving>>();
  private readonly session: Session;
  readonly tasks: readonly AnyTask[];

  constructor(session: Session, tasks: readonly AnyTask[]) {
    this.session = session;
    this.tasks = tasks;
    this.fingerprint = hash("sha256", tasks.map(fingerprintOf).toSorted().join()).slice(0, 16);
    this.taskQueue = privateQueue(this.fingerprint);
  }

  serve(taskQueue = this.taskQueue): Promise<Serving> {
    if (!this.serving.has(taskQueue)) {
      const options = {
        taskQueue,
        skipsMetrics: !exportsMetrics(),
        hasPrivateQueue: true,
        admission: this.admission,
      };
      const starting = serveTasks(this.session, this.tasks, options);
      this.serving.set(taskQueue, starting);
      // The server may only have been away for a moment.
      starting.catch(() => this.serving.delete(taskQueue));
    }
    return this.serving.get(taskQueue)!;
  }

  /** Throws if an id's run was started by a client whose tasks were defined differently. */
  checkSameTasks(taskQueue: string, id: string): void {
    const theirs = fingerprintIn(taskQueue);
    if (theirs === undefined || theirs === this.fingerprint) return;
    throw new UsageError(
      `the id "${id}" already belongs to a run of a different task definition; use a new id`,
    );
  }

  /** Serves the queue of an earlier client with the same tasks, which may have been killed. */
  async adopt(taskQueue: string): Promise<void> {
    if (fingerprintIn(taskQueue) === this.fingerprint) await this.serve(taskQueue);
  }

  serves(taskQueue: string): boolean {
    return this.serving.has(taskQueue);
  }

  /** `drain` also records what the calls in flight decide, which takes a moment longer. */
  async stop(how: "stop" | "drain"): Promise<void> {
    await Promise.allSettled(
      [...this.serving.values()].map(async (serving) => (await serving)[how]()),
    );
  }
}
