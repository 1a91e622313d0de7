import type { Client } from "@temporalio/client";
import type { OwnWorkers } from "./own-workers.ts";

/** Where a client's work goes. */
export interface Destination {
  client: Client;
  /** How a message names the server. */
  serverName: string;
  taskQueue: string;
  /** Present if the client serves that queue itself. */
  own?: OwnWorkers;
  /** Whether the namespace is known to have the search attributes. */
  searchable: boolean;
  /** Aborts just before the connection closes. */
  closed: AbortSignal;
}
