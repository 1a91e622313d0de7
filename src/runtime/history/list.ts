import type { Client } from "@temporalio/client";
import { LOOP_WORKFLOW, SEARCH_ATTRIBUTES } from "../../contract/names.ts";

export type RunFilter = Partial<Record<keyof typeof SEARCH_ATTRIBUTES, string>>;

interface ListedRun extends RunFilter {
  id: string;
  startedAt: string;
}

/** The newest runs first. Filtering needs mendloop's search attributes. */
export async function listRuns(
  client: Client,
  filter: RunFilter,
  limit: number,
): Promise<ListedRun[]> {
  const fields = Object.entries(SEARCH_ATTRIBUTES) as [keyof RunFilter, string][];
  const conditions = fields.flatMap(([field, name]) => {
    const wanted = filter[field];
    if (field === "status" && wanted === "running") return ['ExecutionStatus="Running"'];
    return wanted === undefined ? [] : [`${name}=${JSON.stringify(wanted)}`];
  });
  const query = [`WorkflowType="${LOOP_WORKFLOW}"`, ...conditions].join(" AND ");
  const runs: ListedRun[] = [];
  for await (const { workflowId, startTime, status, typedSearchAttributes } of client.workflow.list(
    { query, pageSize: Math.min(limit, 1000) },
  )) {
    const values = fields.map(([field, name]) => [
      field,
      typedSearchAttributes.get({ name, type: "KEYWORD" }),
    ]);
    const indexed = Object.fromEntries(values) as RunFilter;
    runs.push({
      id: workflowId,
      startedAt: startTime.toISOString(),
      ...indexed,
      status: indexed.status ?? status.name.toLowerCase(),
    });
    if (runs.length === limit) break;
  }
  return runs;
}
