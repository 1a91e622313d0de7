import type { Client } from "@temporalio/client";
import type { Payload } from "@temporalio/common";

export interface Listed {
  workflowId: string;
  runId: string;
  type: string;
  /** In milliseconds since the epoch. */
  startedAt: number;
  closedAt?: number;
  parentId?: string;
  /** Not decoded. */
  memo: Record<string, Payload>;
}

interface Timestamp {
  seconds?: unknown;
  nanos?: number | null;
}

export const millisecondsOf = ({ seconds, nanos }: Timestamp) =>
  Number(seconds) * 1000 + (nanos ?? 0) / 1e6;

/** The SDK's own list decodes every memo, and so fails on one that anyone wrote with another codec. */
export async function* eachWorkflow(client: Client, query?: string): AsyncGenerator<Listed> {
  const { namespace } = client.options;
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.listWorkflowExecutions({
      namespace,
      query,
      nextPageToken,
    });
    for (const {
      execution,
      type,
      startTime,
      closeTime,
      parentExecution,
      memo,
    } of page.executions) {
      yield {
        workflowId: execution!.workflowId!,
        runId: execution!.runId!,
        type: type!.name!,
        startedAt: millisecondsOf(startTime!),
        closedAt: closeTime ? millisecondsOf(closeTime) : undefined,
        parentId: parentExecution?.workflowId ?? undefined,
        memo: memo?.fields ?? {},
      };
    }
    ({ nextPageToken } = page);
  } while (nextPageToken.length > 0);
}

export async function listWithoutMemos(client: Client, query?: string): Promise<Listed[]> {
  const listed = [];
  for await (const workflow of eachWorkflow(client, query)) listed.push(workflow);
  return listed;
}
