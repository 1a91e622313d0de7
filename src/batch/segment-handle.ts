import { setTimeout as sleep } from "node:timers/promises";
import type { Client, WorkflowHandle } from "@temporalio/client";
import type {
  Grant,
  ItemResult,
  Page,
  PageRequest,
  SegmentItem,
  SegmentRequest,
} from "../contract/batch.ts";
import { BATCH_WORKFLOW, GRANT_SIGNAL, PAGE_QUERY } from "../contract/names.ts";
import { unserved } from "../runtime/queues.ts";
import { NoWorkerError, UsageError } from "../support/errors.ts";
import { canonical } from "../support/json.ts";
import { isAlreadyStarted, isNotFound, isOutage, isUnserved } from "../temporal/errors.ts";

const CALL_MS = 5000;
/** How long a segment may stay silent: before any worker has answered for it, and after. */
const SILENCE_MS = { first: 15_000, later: 600_000 };
const STATUS_CHECK_MS = 2000;
const STUCK_AFTER_TRIES = 6;

export const segmentId = (batch: string, number: number) => `${batch}.${number}`;

/** The driver's side of one `repairBatch` workflow. It rides out restarts of workers and server. */
export class SegmentHandle {
  grant: Grant;
  /** As of the last poll. */
  page: Page;

  /** Set once the workflow is known to have ended. */
  closed?: "completed" | "terminated";
  private readonly client: Client;
  private readonly workflow: WorkflowHandle;
  private readonly taskQueue: string;
  private items: SegmentItem[];
  private read = 0;
  private answered = false;
  private heardAt = Date.now();
  private checkedAt = Date.now();

  constructor(client: Client, id: string, taskQueue: string, { items, grant }: SegmentRequest) {
    this.taskQueue = taskQueue;
    this.client = client;
    this.workflow = client.workflow.getHandle(id);
    this.items = items;
    this.grant = grant;
    this.page = {
      results: [],
      more: true,
      admitted: 0,
      running: 0,
      waiting: items.length,
    };
  }

  static async start(
    client: Client,
    workflowId: string,
    taskQueue: string,
    request: SegmentRequest,
  ): Promise<SegmentHandle> {
    for (let tries = 0; ; tries += 1) {
      try {
        await client.workflow.start(BATCH_WORKFLOW, {
          args: [request],
          workflowId,
          taskQueue,
          workflowIdReusePolicy: "REJECT_DUPLICATE",
        });
        break;
      } catch (error) {
        const exists = isAlreadyStarted(error);
        if (exists && tries > 0) break;
        if (exists)
          throw new UsageError(`${workflowId} already exists: is this batch running elsewhere?`);
        if (!isOutage(error) || tries === 30) throw error;
        await sleep(1000);
      }
    }
    return new SegmentHandle(client, workflowId, taskQueue, request);
  }

  /** Slots that it may be using. */
  get slotsHeld(): number {
    return this.page.waiting > 0
      ? Math.max(this.grant.slots, this.page.running)
      : this.page.running;
  }

  get finished(): boolean {
    return this.page.waiting === 0 && this.page.running === 0 && !this.page.more;
  }

  /** The items that it will never begin, once that is known, and only once. */
  handBack(): SegmentItem[] {
    if (this.page.waiting > 0) return [];
    const unbegun = this.items.slice(this.page.admitted);
    this.items = [];
    return unbegun;
  }

  /** The results that are new since the last poll. */
  async poll(): Promise<ItemResult[]> {
    const asked: PageRequest = { from: this.read, terminated: this.closed === "terminated" };
    const page = await this.tolerantly(() =>
      this.workflow.query<Page, [PageRequest]>(PAGE_QUERY, asked),
    );
    if (!page?.results.length && Date.now() > this.checkedAt + STATUS_CHECK_MS)
      await this.checkStatus();
    if (!page) {
      if (Date.now() < this.heardAt + SILENCE_MS[this.answered ? "later" : "first"]) return [];
      const advice = unserved(this.workflow.workflowId, this.taskQueue);
      throw new NoWorkerError(`${advice} The batch will then go on when it is run again.`);
    }
    this.answered = true;
    this.heardAt = Date.now();
    this.page = { ...page, results: [] };
    this.read += page.results.length;
    return page.results;
  }

  /** A grant that could not be sent is simply not made, and the driver offers it again. */
  async allow(changes: Partial<Grant>): Promise<void> {
    const grant = { ...this.grant, ...changes };
    if (canonical(grant) === canonical(this.grant)) return;
    const sent =
      this.closed ??
      (await this.tolerantly(() => this.workflow.signal(GRANT_SIGNAL, grant).then(() => true)));
    if (sent) this.grant = grant;
  }

  /** Waits for the workflow to end, as a worker that stopped first would leave it open. */
  async close(): Promise<void> {
    await this.allow({ phase: "close" });
    if (!this.closed) await this.tolerantly(() => this.workflow.result());
  }

  async checkStatus(): Promise<void> {
    this.checkedAt = Date.now();
    const described = await this.tolerantly(() => this.workflow.describe());
    if ((described?.raw.pendingWorkflowTask?.attempt ?? 0) > STUCK_AFTER_TRIES) {
      throw new Error(
        `${this.workflow.workflowId} keeps failing on its workers; its page in Temporal UI says why.`,
      );
    }
    const status = described?.status.name ?? "RUNNING";
    if (status !== "RUNNING") this.closed = status === "COMPLETED" ? "completed" : "terminated";
  }

  private async tolerantly<T>(call: () => Promise<T>): Promise<T | undefined> {
    try {
      return await this.client.withDeadline(Date.now() + CALL_MS, call);
    } catch (error) {
      // A signal finds no workflow if it has just closed.
      if (isOutage(error) || isUnserved(error) || isNotFound(error)) return undefined;
      throw error;
    }
  }
}
