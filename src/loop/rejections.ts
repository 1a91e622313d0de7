import type { Invalid } from "../contract/calls.ts";
import type { Run } from "./run.ts";

/** Makes a rejected answer the one that the next repair is about. */
export function keepForRepair(
  run: Run,
  { kind: _kind, grounding: _grounding, ...rejected }: Invalid,
): void {
  const { transcript, newestRepair } = run;
  const before = transcript.rejection;
  const cameBack = newestRepair && rejected.digest && rejected.digest === before?.digest;
  run.noteError(rejected.errors[0]!);
  transcript.rejection = {
    ...rejected,
    fromCaller: rejected.fromCaller ?? before?.fromCaller,
    copied: cameBack ? [...(before.copied ?? []), newestRepair] : undefined,
  };
  const errors = run.request.draftErrors ?? [];
  if (rejected.fromCaller && errors.length > 0)
    transcript.refusedDraft = { digest: rejected.digest, errors };
  // What was read before the first answer serves its repair too.
  if (before) transcript.evidence = [];
}
