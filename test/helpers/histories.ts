import { historyToJSON } from "@temporalio/common/proto-utils";

/** A workflow's history as text, with its payloads decoded. */
export async function storedText(temporal, id) {
  const json = historyToJSON(await temporal.workflow.getHandle(id).fetchHistory());
  return json.replaceAll(/"data": "([^"]*)"/g, (_whole, data) =>
    Buffer.from(data, "base64").toString(),
  );
}
