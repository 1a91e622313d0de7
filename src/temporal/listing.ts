import type { Client } from "@temporalio/client";

export interface Listed {
  workflowId: string;
  runId: string;
  type: string;
  /** In milliseconds since the epoch. */
  startedAt: number;
  closedAt?: number;
  parentId?: string;
}

interface Timestamp {
  seconds?: unknown;
  nanos?: number | null;
}

export const millisecondsOf = ({ seconds, nanos }: Timestamp) =>
  Number(seconds) * 1000 + (nanos ?? 0) / 1e6;

/** The SDK's own list decodes every memo, and so fails on one that anyone wrote with another codec. */
export async function listWithoutMemos(client: Client, query?: string): Promise<Listed[]> {
  const { namespace } = client.options;
  const listed: Listed[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.listWorkflowExecutions({
      namespace,
      query,
      nextPageToken,
    });
    for (const { execution, type, startTime, closeTime, parentExecution } of page.executions) {
      listed.push({
        workflowId: execution!.workflowId!,
        runId: execution!.runId!,
        type: type!.name!,
        startedAt: millisecondsOf(startTime!),
        closedAt: closeTime ? millisecondsOf(closeTime) : undefined,
        parentId: parentExecution?.workflowId ?? undefined,
      });
    }
    ({ nextPageToken } = page);
  } while (nextPageToken.length > 0);
  return listed;
}
