import type { DispatchCall, SendResult } from "../contract/calls.ts";
import { EXCERPT_CHARS } from "../contract/sizes.ts";
import { rejected, unknown } from "../schedulers/scheduler.ts";
import { messageOf } from "../support/errors.ts";
import { clip } from "../support/text.ts";
import type { AnyTask } from "../task/task.ts";
import { redact } from "./redact.ts";
import type { Host } from "./serve.ts";

/** One try at sending a job that the ledger has already reserved. */
export async function dispatch(
  task: AnyTask,
  { job, key, expiresAt, ticket }: DispatchCall,
  host: Host,
): Promise<SendResult> {
  const { scheduler } = task;
  if (!scheduler) return rejected(`The task "${task.name}" has no scheduler.`);
  // Whoever can reach the server can schedule this activity with another one's input.
  if (job === undefined) return rejected("The call holds no job.");
  const context = { key, expiresAt, ticket, signal: host.signal };
  const result = await scheduler
    .send(job, context)
    .catch((error: unknown) => unknown(messageOf(error)));
  return result.kind === "confirmed"
    ? { kind: "confirmed", receipt: storable(result.receipt, task) }
    : result;
}

/** A receipt that is too long, or is not JSON, must not undo a confirmation. */
function storable(receipt: unknown, task: AnyTask): unknown {
  if (receipt === undefined) return undefined;
  if (typeof receipt === "string") return clip(redact(receipt, task), EXCERPT_CHARS);
  try {
    const json = redact(
      JSON.stringify(receipt, (_key, part: unknown) =>
        typeof part === "bigint" ? String(part) : part,
      ),
      task,
    );
    return json.length <= EXCERPT_CHARS ? JSON.parse(json) : clip(json, EXCERPT_CHARS);
  } catch {
    return "(the receipt was not JSON)";
  }
}
