import { hash } from "node:crypto";
import type { PinnedAhead } from "../contract/calls.ts";
import type { ParsedRequest } from "../contract/request.ts";
import { UsageError } from "../support/errors.ts";
import { fingerprintOf } from "../task/fingerprint.ts";
import type { AnyTask } from "../task/task.ts";
import { pinAhead } from "../turn/pin.ts";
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
  private readonly fingerprint: string;
  private readonly serving = new Map<string, Promise<Serving>>();
  private readonly session: Session;
  private readonly brief?: boolean;
  private readonly tasks: readonly AnyTask[];

  constructor(session: Session, tasks: readonly AnyTask[], brief?: boolean) {
    this.brief = brief;
    this.session = session;
    this.tasks = tasks;
    this.fingerprint = hash("sha256", tasks.map(fingerprintOf).toSorted().join()).slice(0, 16);
    this.taskQueue = privateQueue(this.fingerprint);
  }

  serve(taskQueue = this.taskQueue): Promise<Serving> {
    if (!this.serving.has(taskQueue)) {
      const options = { taskQueue, brief: this.brief, silent: !exportsMetrics(), alone: true };
      this.serving.set(taskQueue, serveTasks(this.session, this.tasks, options));
    }
    return this.serving.get(taskQueue)!;
  }

  /** What a run would have to ask this worker, where that is known at once. */
  async pinAhead(request: ParsedRequest): Promise<PinnedAhead | undefined> {
    const task = this.tasks.find(({ name }) => name === request.task);
    const pinned = task && pinAhead(task, request);
    return pinned && { ...pinned, ...(await (await this.serve()).traits()) };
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

  async stop(): Promise<void> {
    await Promise.allSettled(
      [...this.serving.values()].map(async (serving) => (await serving).stop()),
    );
  }
}
