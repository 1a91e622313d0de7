/** Other names for the same two finish reasons. */
export function normalFinishReason(given?: string): string | undefined {
  const reason = given ?? "";
  if (/^(max_tokens|max_output_tokens|model_context_window_exceeded)$/.test(reason))
    return "length";
  return /^content[-_]filter$/.test(reason) ? "refusal" : reason || undefined;
}

/** Whether a reply with this normal finish reason may lack its end. */
export function isCutOff(reason?: string): boolean {
  return reason === "length" || reason === "runaway";
}
