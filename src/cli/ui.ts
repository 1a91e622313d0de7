import { setTimeout as sleep } from "node:timers/promises";
import { SEARCH_ATTRIBUTES } from "../contract/names.ts";
import { UsageError } from "../support/errors.ts";
import { plainClientSettings, withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { onInterrupt, print } from "./output.ts";

export default function ui(): Promise<number> {
  return withSession(async ({ uiUrl, codecUrl, address }) => {
    if (!uiUrl || !codecUrl)
      throw new UsageError(`Temporal is configured at ${address}, which has its own UI`);
    const signal = onInterrupt("Stopping.");
    const stops = new URL(uiUrl);
    stops.pathname = "/namespaces/default/workflows";
    stops.searchParams.set("query", `${SEARCH_ATTRIBUTES.status}="repair_exhausted"`);
    await print(
      [
        `Temporal UI: ${uiUrl}`,
        `Stopped runs: ${stops.href}`,
        `Server: ${address}`,
        plainClientSettings(address, codecUrl),
      ].join("\n"),
    );
    while (!signal.aborted) await sleep(60_000, undefined, { signal }).catch(() => {});
    return EXIT.ok;
  });
}
