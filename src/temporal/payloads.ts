import type { Client } from "@temporalio/client";
import type { LoadedDataConverter, Payload } from "@temporalio/common";
import { decodeArrayFromPayloads } from "./sdk.ts";

/** The first of a history's payloads, through the user's converter and codecs. */
export async function decodeFirst<T>(
  converter: LoadedDataConverter,
  holder?: { payloads?: Payload[] | null } | null,
): Promise<T> {
  const [value] = await decodeArrayFromPayloads(converter, holder?.payloads);
  return value as T;
}

/** How a workflow was started. */
export async function startOf<Input>({ workflowService, options }: Client, workflowId: string) {
  const { history } = await workflowService.getWorkflowExecutionHistory({
    namespace: options.namespace,
    execution: { workflowId },
    maximumPageSize: 1,
  });
  const started = history?.events?.[0]?.workflowExecutionStartedEventAttributes;
  return {
    type: started?.workflowType?.name,
    taskQueue: started?.taskQueue?.name ?? "",
    input: await decodeFirst<Input>(options.loadedDataConverter, started?.input),
  };
}
