import { once } from "node:events";
import { printable } from "../support/text.ts";
import { EXIT } from "./exit.ts";

export interface OutputFlags {
  json?: boolean;
}

export async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, "drain");
}

/** The result: as JSON and nothing else, or as `draw` puts it. */
export function printResult(
  { json }: OutputFlags,
  result: unknown,
  draw: () => string,
): Promise<void> {
  return print(json ? JSON.stringify(result) : draw());
}

/** Progress and remarks, which never go to stdout. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** The first Ctrl-C or SIGTERM aborts the signal, and the second ends the process. */
export function onInterrupt(message: string): AbortSignal {
  const first = new AbortController();
  let at = 0;
  const interrupt = () => {
    // npm passes on the Ctrl-C that the terminal has already sent to the whole group.
    if (first.signal.aborted && Date.now() > at + 100) process.exit(EXIT.interrupted);
    if (first.signal.aborted) return;
    at = Date.now();
    note(`\n${message} Press Ctrl-C again to quit at once.`);
    first.abort();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return first.signal;
}
