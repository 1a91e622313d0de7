import { FINISH_REASONS } from "./quirks.ts";

const NORMAL_NAMES = new Map(
  Object.entries(FINISH_REASONS).flatMap(([normal, names]) =>
    names.split(" ").map((name) => [name, normal]),
  ),
);

/** One of `stop`, `tool-calls`, `length`, `refusal` and `error`, or else the name as it was given. */
export function normalFinishReason(given?: string): string | undefined {
  if (!given) return undefined;
  return NORMAL_NAMES.get(`${given}`.toLowerCase().replaceAll("-", "_")) ?? given;
}

/** Whether a reply may lack its end. A reason that is not known is never a clean stop. */
export function isCutOff(reason?: string): boolean {
  const normal = normalFinishReason(reason) ?? "stop";
  return normal !== "stop" && normal !== "tool-calls" && normal !== "refusal";
}
