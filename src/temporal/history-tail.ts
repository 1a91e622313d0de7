import type { Client } from "@temporalio/client";
import { isOutage } from "./errors.ts";
import type { Recorded } from "./records.ts";

/** Longer than the 20 s for which a server holds a long poll. */
const POLL_MS = 60_000;

/** Follows a workflow's history as it grows. It sees only events that the server has committed. */
export class HistoryTail {
  /** Set once the workflow's last event has been given out. */
  ended = false;
  private nextPageToken?: Uint8Array;
  private readonly client: Client;
  private readonly workflowId: string;

  constructor(client: Client, workflowId: string) {
    this.client = client;
    this.workflowId = workflowId;
  }

  /** Waits for events that are new. It gives none if the server is away, or the signal aborts. */
  async next(signal: AbortSignal): Promise<Recorded> {
    const { client, workflowId, nextPageToken } = this;
    const { namespace } = client.options;
    const poll = () =>
      client.workflowService.getWorkflowExecutionHistory({
        namespace,
        execution: { workflowId },
        nextPageToken,
        waitNewEvent: true,
      });
    try {
      const page = await client.withAbortSignal(signal, () =>
        client.withDeadline(Date.now() + POLL_MS, poll),
      );
      this.nextPageToken = page.nextPageToken;
      this.ended = !page.nextPageToken?.length;
      return { client, workflowId, events: page.history?.events ?? [] };
    } catch (error) {
      if (isOutage(error) || signal.aborted) return { client, workflowId, events: [] };
      throw error;
    }
  }
}
