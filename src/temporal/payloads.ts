// Reading payloads straight from a history, where the SDK has not decoded them.
import type { Client } from "@temporalio/client";
import type { ExternalStorage, Payload } from "@temporalio/common";

/** Whose payload it is. Codecs may use this to choose a key. */
export interface Owner {
  workflowId: string;
  activity?: { activityId?: string; isLocal: boolean };
}

const EXTERNAL_REFERENCE = "temporal.api.sdk.v1.ExternalStorageReference";

const textOf = (bytes?: Uint8Array | null) => Buffer.from(bytes ?? []).toString();

/** The first of some payloads, through the client's external storage, codecs and converter. */
export async function decode<T>(
  { options: { loadedDataConverter, namespace } }: Client,
  { workflowId, activity }: Owner,
  holder?: { payloads?: Payload[] | null } | null,
): Promise<T> {
  const { externalStorage, payloadCodecs, payloadConverter } = loadedDataConverter;
  const first = holder?.payloads?.[0];
  if (!first) return undefined as T;
  const context = activity
    ? { type: "activity" as const, namespace, workflowId, ...activity }
    : { type: "workflow" as const, namespace, workflowId };
  const external = textOf(first.metadata?.messageType) === EXTERNAL_REFERENCE;
  let payloads = external ? await retrieve(first, externalStorage) : [first];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads, context);
  return payloadConverter.fromPayload<T>(payloads[0]!, context);
}

function retrieve(reference: Payload, storage?: ExternalStorage): Promise<Payload[]> {
  const { driverName, claimData = {} } = JSON.parse(textOf(reference.data));
  const driver = storage?.getDriver(driverName);
  if (!driver) throw new Error(`the data converter has no external storage named "${driverName}"`);
  return driver.retrieve({ limiter: { permit: (_claim, read) => read() } }, [{ claimData }]);
}

/** How a workflow was started. */
export async function startOf<Input>(client: Client, workflowId: string) {
  const { history } = await client.workflowService.getWorkflowExecutionHistory({
    namespace: client.options.namespace,
    execution: { workflowId },
    maximumPageSize: 1,
  });
  const started = history?.events?.[0]?.workflowExecutionStartedEventAttributes;
  return {
    type: started?.workflowType?.name,
    taskQueue: started?.taskQueue?.name ?? "",
    input: await decode<Input>(client, { workflowId }, started?.input),
  };
}
