// Telling the SDK's errors apart. Names are compared, as the SDK may be loaded later or twice.
import { setTimeout as sleep } from "node:timers/promises";
import { causesOf } from "../support/errors.ts";

const GRPC = {
  cancelled: 1,
  unknown: 2,
  invalid: 3,
  deadline: 4,
  notFound: 5,
  exhausted: 8,
  internal: 13,
  unavailable: 14,
};
const OUTAGE = [
  GRPC.cancelled,
  GRPC.unknown,
  GRPC.deadline,
  GRPC.exhausted,
  GRPC.internal,
  GRPC.unavailable,
];

const hasCode = (error: unknown, codes: number[]) =>
  causesOf(error).some((each) =>
    codes.includes((each as { code?: number } | undefined)?.code ?? -1),
  );

/** The server is restarting, overloaded or slow. */
export const isOutage = (error: unknown) => hasCode(error, OUTAGE);

/** Repeats a request that is safe to repeat, until the server answers it or it is `giveUpAt`. */
export async function throughOutages<T>(
  request: () => Promise<T>,
  giveUpAt = Date.now() + 60_000,
): Promise<T> {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!isOutage(error) || Date.now() > giveUpAt) throw error;
      await sleep(200);
    }
  }
}

export const isInvalid = (error: unknown) => hasCode(error, [GRPC.invalid]);

export const isNotFound = (error: unknown) =>
  (error as Error).name === "WorkflowNotFoundError" || hasCode(error, [GRPC.notFound]);

export function ignoreNotFound(error: unknown): undefined {
  if (!isNotFound(error)) throw error;
}

export const isAlreadyStarted = (error: unknown) =>
  (error as Error).name === "WorkflowExecutionAlreadyStartedError";

/** From `recordedOutcome`: the workflow was terminated or timed out, and so recorded no outcome. */
export const isEndedByForce = (error: unknown) => (error as Error).name === "WorkflowFailedError";
