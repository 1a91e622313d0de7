// A run's own side of the budget: what it has left, and how it ends when that runs out.
import { charged, type Spend } from "../contract/tokens.ts";
import { isBudgeted, type PlannedCall, type Reservation, reserve } from "./budget.ts";
import type { Run } from "./run.ts";
import { Stop } from "./stop.ts";

const NAMES = {
  tokens: { own: "maxTokens", shared: "token" },
  cost: { own: "maxCost", shared: "cost" },
} as const;

const ownLimit = ({ limits }: Run, part: keyof Spend) => limits[NAMES[part].own] ?? Infinity;
const sharedLimit = ({ ports }: Run, part: keyof Spend) => ports.sharedBudget?.()[part] ?? Infinity;

/** Ends the run if its next call cannot fit. Without a budget there is nothing to reserve. */
export function reserveCall(
  run: Run,
  call: Pick<PlannedCall, "rates" | "followUp">,
): Reservation | undefined {
  if (!isBudgeted(run.limits)) return undefined;
  const spent = charged(run.steps);
  const leftOf = (part: keyof Spend) =>
    Math.min(ownLimit(run, part), sharedLimit(run, part)) - spent[part];
  const reservation = reserve(
    { ...run.pinned, ...run.prepared, transcript: run.transcript, ...call },
    { tokens: leftOf("tokens"), cost: leftOf("cost") },
  );
  if (typeof reservation === "string") throw outOf(run, reservation);
  return reservation;
}

export function outOf(run: Run, part: keyof Spend): Stop {
  const { own, shared } = NAMES[part];
  if (sharedLimit(run, part) > ownLimit(run, part))
    return new Stop(
      "external_work",
      `Raise ${own}, or lower maxOutputTokens or the size of the prompt`,
    );
  run.starved = true;
  return new Stop("external_work", `Raise the batch's ${shared} limit, and run the item again`);
}
