import type { RunRequest } from "../contract/request.ts";
import { UsageError } from "../support/errors.ts";

/** An answer that the caller already has, and what its own validator found wrong with it. */
export type DraftFields = Pick<RunRequest, "draft" | "draftErrors">;

/** Errors with nothing to apply them to would be dropped, and the caller would think them mended. */
export function requireDraftForErrors({ draft, draftErrors }: DraftFields, source: string): void {
  if (draftErrors !== undefined && (draft ?? undefined) === undefined)
    throw new UsageError(`${source}: draftErrors needs the draft that they were found in; add it`);
}
