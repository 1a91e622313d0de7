import type { ParsedRequest } from "../contract/request.ts";
import { ClientClosedError } from "../support/errors.ts";
import type { Destination } from "./destination.ts";
import { type RunHandle, runHandle } from "./run-handle.ts";
import { startOrJoin } from "./start-run.ts";

/** One client's single runs, from their start until they end or the client closes. */
export class Runs {
  /** How many it has started or taken up, and not seen end. */
  unfinished = 0;
  private readonly destination: Destination;

  constructor(destination: Destination) {
    this.destination = destination;
  }

  async start<Value>(
    id: string,
    request: ParsedRequest,
    deadlineMs?: number,
  ): Promise<RunHandle<Value>> {
    const how = await this.whileOpen(id, () => startOrJoin(this.destination, id, request));
    return { ...this.follow<Value>(id, deadlineMs), joined: how === "joined" };
  }

  /** A run that a client with the same tasks left unfinished is served from here, once it is used. */
  handle<Value>(id: string): RunHandle<Value> {
    const { client, own } = this.destination;
    const adopt = async () => {
      if (!own) return;
      const { status, taskQueue } = await client.workflow.getHandle(id).describe();
      if (status.name === "RUNNING") await own.adopt(taskQueue);
    };
    return this.follow(id, undefined, adopt);
  }

  private follow<Value>(
    id: string,
    deadlineMs?: number,
    first?: () => Promise<void>,
  ): RunHandle<Value> {
    const handle = runHandle<Value>(this.destination, id, deadlineMs);
    let ended = false;
    this.unfinished += 1;
    const use = <T>(request: () => Promise<T>) =>
      this.whileOpen(id, async () => {
        await first?.();
        return request();
      });
    return {
      id,
      progress: () => use(() => handle.progress()),
      cancel: () => use(() => handle.cancel()),
      result: async () => {
        const outcome = await use(() => handle.result());
        if (!ended) this.unfinished -= 1;
        ended = true;
        return outcome;
      },
    };
  }

  private async whileOpen<T>(id: string, request: () => Promise<T>): Promise<T> {
    const { closed } = this.destination;
    try {
      closed.throwIfAborted();
      return await request();
    } catch (error) {
      if (!closed.aborted) throw error;
      throw new ClientClosedError(
        `The client is closed. If "${id}" has begun, it stays on the server, and a new client gets its outcome from handle(id).result().`,
      );
    }
  }
}
