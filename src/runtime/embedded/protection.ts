import type { DataConverter } from "@temporalio/common";
import type { WorkerInterceptors } from "@temporalio/worker";
import { homeDirectory } from "../../support/paths.ts";
import { guardingCalls } from "./guard.ts";
import { type HomeKey, readKey } from "./key.ts";
import { withSeal } from "./seal.ts";
import { isAddressOf } from "./state.ts";
import { listedAsUnsealed } from "./unsealed.ts";

export interface Protection {
  /** For clients and workers. */
  dataConverter?: DataConverter;
  /** For workers. */
  interceptors?: WorkerInterceptors;
}

export function protectionOf(
  home: string,
  key: HomeKey,
  own?: DataConverter,
  { servesUsersWorkflows = false } = {},
): Protection {
  return {
    dataConverter: withSeal(own, key, listedAsUnsealed(home)),
    interceptors: { activity: [guardingCalls(home, servesUsersWorkflows)] },
  };
}

/**
 * The options that a Temporal client or worker of your own needs for the server at `address`. They
 * add to your `dataConverter` only if that is the home's embedded server.
 */
export function optionsForServer(
  address: string | undefined,
  { home = homeDirectory(), dataConverter }: { home?: string; dataConverter?: DataConverter } = {},
): Protection {
  const key = isAddressOf(home, address) && readKey(home);
  return key
    ? protectionOf(home, key, dataConverter, { servesUsersWorkflows: true })
    : { dataConverter };
}

/** For a history in a file, which may come from any server. Replaying one calls nothing. */
export function converterForFiles(own?: DataConverter): DataConverter | undefined {
  const key = readKey(homeDirectory());
  return key ? withSeal(own, key, () => true) : own;
}
