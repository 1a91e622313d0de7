/** A wrong task, request, flag or file. Nothing was started. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

/** No worker served a run in time. The run stays on the server and ends when a worker returns. */
export class NoWorkerError extends Error {
  override readonly name = "NoWorkerError";
}

/** The client was closed before a run or batch had ended. The work stays on the server. */
export class ClientClosedError extends Error {
  override readonly name = "ClientClosedError";
}

/** An error and the causes behind it, outermost first. */
export function causesOf(error: unknown): unknown[] {
  const chain = [error];
  for (let last = error; last instanceof Error && last.cause && chain.length < 8;) {
    chain.push((last = last.cause));
  }
  return chain;
}

export function messageOf(error: unknown): string {
  const messages = causesOf(error).map((each) =>
    each instanceof Error ? each.message : typeof each === "string" ? each : JSON.stringify(each),
  );
  return messages
    .filter((message, index) => message && !messages.slice(0, index).join().includes(message))
    .join(": ");
}

/** Whatever `read` throws is the user's mistake in `source`, and its message begins with that. */
export function blaming<T>(source: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new UsageError(`${source}: ${messageOf(error)}`);
  }
}

/** The first `code`, such as `ECONNREFUSED`, on an error or its causes. */
export function codeOf(error: unknown): string | undefined {
  for (const each of causesOf(error)) {
    if (each instanceof Object && "code" in each && typeof each.code === "string") return each.code;
  }
  return undefined;
}
