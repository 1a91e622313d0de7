import { setTimeout as sleep } from "node:timers/promises";
import { SEARCH_ATTRIBUTES } from "../contract/names.ts";
import { UsageError } from "../support/errors.ts";
import { withSession } from "./connect.ts";
import { EXIT } from "./exit.ts";
import { onInterrupt, print } from "./output.ts";

export default function ui(): Promise<number> {
  return withSession(async ({ uiUrl, address }) => {
    if (!uiUrl) throw new UsageError(`Temporal is configured at ${address}, which has its own UI`);
    const signal = onInterrupt("Stopping.");
    const stops = encodeURIComponent(`${SEARCH_ATTRIBUTES.status}="repair_exhausted"`);
    await print(
      `Temporal UI: ${uiUrl}\nStopped runs: ${uiUrl}/namespaces/default/workflows?query=${stops}\nServer: ${address}`,
    );
    while (!signal.aborted) await sleep(60_000, undefined, { signal }).catch(() => {});
    return EXIT.ok;
  });
}
