import type { Client } from "@temporalio/client";
import type { Payload } from "@temporalio/common";
import { BATCH_WORKFLOW, LOOP_WORKFLOW, SEARCH_ATTRIBUTES } from "../../contract/names.ts";
import { reasonOf } from "../../contract/status.ts";
import { isOutage } from "../../temporal/errors.ts";
import { eachWorkflow } from "../../temporal/listing.ts";
import { decode } from "../../temporal/payloads.ts";
import { fetchRecorded } from "../../temporal/records.ts";
import { awaitAttributes } from "../../temporal/search-attributes.ts";
import { resultsIn } from "./item-results.ts";
import { replayFaithfully } from "./replay.ts";

type Indexed = Partial<Record<keyof typeof SEARCH_ATTRIBUTES, string>>;

export interface RunFilter extends Indexed {
  since?: Date;
  /** Whether a batch's finished items count as runs. */
  items?: boolean;
  /** Told of each segment whose items had to be left out. */
  onUnreadable?: (workflowId: string, error: unknown) => void;
}

interface ListedRun extends Indexed {
  id: string;
  /** For a batch's item, when its segment started. */
  startedAt: string;
}

const FIELDS = Object.entries(SEARCH_ATTRIBUTES) as [keyof Indexed, string][];

/** The newest first. Filtering single runs needs mendloop's search attributes. */
export async function listRuns(
  client: Client,
  filter: RunFilter,
  limit: number,
): Promise<ListedRun[]> {
  const found = await Promise.all([
    first(limit, singleRuns(client, filter, limit)),
    filter.items ? first(limit, batchItems(client, filter)) : [],
  ]);
  return found
    .flat()
    .toSorted((a, b) => b.startedAt.localeCompare(a.startedAt))
    .slice(0, limit);
}

async function* singleRuns(
  client: Client,
  filter: RunFilter,
  limit: number,
): AsyncGenerator<ListedRun> {
  const conditions = FIELDS.flatMap(([field, name]) => {
    const wanted = filter[field];
    if (field === "status" && wanted === "running") return ['ExecutionStatus="Running"'];
    return wanted === undefined ? [] : [`${name}=${JSON.stringify(wanted)}`];
  });
  if (conditions.some((each) => each.startsWith("Mendloop"))) await awaitAttributes(client);
  const query = [...basicConditions(LOOP_WORKFLOW, filter), ...conditions].join(" AND ");
  for await (const run of client.workflow.list({ query, pageSize: Math.min(limit, 1000) })) {
    const values = FIELDS.map(([field, name]) => [
      field,
      run.typedSearchAttributes.get({ name, type: "KEYWORD" }),
    ]);
    const indexed = Object.fromEntries(values) as Indexed;
    const status = indexed.status ?? run.status.name.toLowerCase();
    yield { id: run.workflowId, startedAt: run.startTime.toISOString(), ...indexed, status };
  }
}

async function* batchItems(client: Client, filter: RunFilter): AsyncGenerator<ListedRun> {
  const query = basicConditions(BATCH_WORKFLOW, filter).join(" AND ");
  for await (const { workflowId, memo, ...segment } of eachWorkflow(client, query)) {
    const startedAt = new Date(segment.startedAt).toISOString();
    const results = await finishedItems(client, workflowId, memo, filter).catch(
      (error: unknown) => {
        if (isOutage(error)) throw error;
        filter.onUnreadable?.(workflowId, error);
        return [];
      },
    );
    for (const result of results.toReversed()) {
      const { operation, task, status, lastError } = result;
      const indexed = { task, status, reason: reasonOf(result), error: lastError?.code };
      if (FIELDS.every(([field]) => (filter[field] ?? indexed[field]) === indexed[field]))
        yield { id: operation, startedAt, ...indexed };
    }
  }
}

async function finishedItems(
  client: Client,
  workflowId: string,
  memo: Record<string, Payload>,
  { reason, task }: RunFilter,
) {
  const listIn = (field?: Payload) =>
    field && decode<string[]>(client, { workflowId }, { payloads: [field] });
  const [reasons, tasks] = [await listIn(memo.reasons), await listIn(memo.tasks)];
  if (reason && reasons?.includes(reason) === false) return [];
  if (task && tasks?.includes(task) === false) return [];
  const recorded = await fetchRecorded(client, workflowId);
  if (reasons) return resultsIn(recorded);
  // A segment of format 1 has no memo, and records no results.
  const { items, states } = await replayFaithfully(recorded);
  return [...items.values()].filter(({ operation }) => "status" in (states.get(operation) ?? {}));
}

function basicConditions(type: string, { since }: RunFilter): string[] {
  return [`WorkflowType="${type}"`, ...(since ? [`StartTime>="${since.toISOString()}"`] : [])];
}

async function first<T>(count: number, values: AsyncIterable<T>): Promise<T[]> {
  const taken = [];
  for await (const value of values) if (taken.push(value) === count) break;
  return taken;
}
