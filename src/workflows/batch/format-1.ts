// The rules by which segments of format 1 decided, which their histories need in order to replay.
import { condition } from "@temporalio/workflow";
import type { Grant } from "../../contract/batch.ts";
import type { Outcome } from "../../contract/outcome.ts";
import type { RunRequest } from "../../contract/request.ts";

/** They ran an item again if too little of its time was accounted for. */
export function missedItsTime(
  { limits, steps }: Outcome,
  { draftOrigin }: RunRequest,
  attendedMs: number,
): boolean {
  const allowed = limits!.deadline - (draftOrigin?.elapsedMs ?? 0);
  const missed = allowed > 0 && allowed - attendedMs > Math.min(1000, allowed * 0.8);
  return missed && steps.at(-1)?.kind !== "evidence";
}

/** They stayed open for their driver. A grant's phase could also be `drain`, which did not end this. */
export async function awaitDriver(grant: () => Grant): Promise<void> {
  await condition(() => grant().phase === "close", "1h").catch(() => {});
}
