import type { Rejection } from "../contract/calls.ts";
import type { Repair, RepairStyle } from "../contract/pinned.ts";

/** How to ask for the repair of this rejection. */
export function strategyFor(style: RepairStyle, rejection: Rejection): Repair {
  const choices = strategiesFor(style, rejection);
  const { copied = [] } = rejection;
  // Once each has brought the same value back, the one that did so longest ago goes again.
  const lastUse = (strategy: Repair) => copied.lastIndexOf(strategy);
  return choices.reduce((best, each) => (lastUse(each) < lastUse(best) ? each : best));
}

/** The best comes first. */
function strategiesFor(
  { repair, offersJobTool, hasTools }: RepairStyle,
  { patchable, fields, slip, offer, fromCaller, errors }: Rejection,
): Repair[] {
  // A model that is shown a loop goes on with it.
  const looped = errors[0]?.code === "runaway";
  const whole = looped ? "hint" : "regenerate";
  if (repair === "regenerate") return [whole];
  if (repair === "patch") return [patchable ? "patch" : whole];
  // The model cannot start again on a draft that it never wrote, and has not seen.
  const anew = fromCaller ? whole : "hint";
  if (repair === "fields") return [fields ? "fields" : anew];
  if (repair !== "auto") return [repair];

  // Jobs and tool calls are about the reply as a whole, and evidence is of no use without it.
  if (offersJobTool || hasTools) return [whole, "hint", "resample"];
  const mend: Repair[] = slip ? ["fields"] : [];
  return [...mend, offer === undefined ? anew : whole, "hint", "resample", whole];
}
