import type { ParsedRequest } from "../contract/request.ts";
import { outcomeCancelledUnbegun } from "../loop/outcome.ts";
import { onAbort } from "../support/aborts.ts";
import { ClientClosedError } from "../support/errors.ts";
import { throughOutages } from "../temporal/errors.ts";
import type { Destination } from "./destination.ts";
import { type RunHandle, runHandle } from "./run-handle.ts";
import { startOrJoin } from "./start-run.ts";

interface StartOptions {
  /** The most that the run can take, where the caller knows it. */
  deadlineMs?: number;
  signal?: AbortSignal;
}

/** One client's single runs, from their start until they end or the client closes. */
export class Runs {
  /** How many it has started or taken up, and not seen end. */
  unfinished = 0;
  private readonly destination: Destination;
  private readonly cancelling = new Set<Promise<unknown>>();

  constructor(destination: Destination) {
    this.destination = destination;
  }

  async start<Value>(
    id: string,
    request: ParsedRequest,
    { deadlineMs, signal }: StartOptions,
  ): Promise<RunHandle<Value>> {
    const { destination } = this;
    const how = await this.whileOpen(id, () => startOrJoin(destination, id, request, signal));
    if (how === "aborted") return neverStarted(id, request);
    const stopListening = signal && onAbort(signal, () => this.cancel(id));
    const handle = this.follow<Value>(id, deadlineMs);
    return {
      ...handle,
      joined: how === "joined",
      result: () => handle.result().then((outcome) => (stopListening?.(), outcome)),
    };
  }

  /** Resolves once the server has heard of every abort so far. */
  async cancellationsSent(): Promise<void> {
    await Promise.all(this.cancelling);
  }

  /** If it fails, the run has ended or the server is gone, and `result` says which. */
  private cancel(id: string): void {
    const { client, closed } = this.destination;
    if (closed.aborted) return;
    const sent: Promise<unknown> = throughOutages(() => client.workflow.getHandle(id).cancel())
      .catch(() => {})
      .finally(() => this.cancelling.delete(sent));
    this.cancelling.add(sent);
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
        this.destination.own?.admission.leave(id);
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

function neverStarted<Value>(id: string, request: ParsedRequest): RunHandle<Value> {
  return {
    id,
    joined: false,
    result: async () => outcomeCancelledUnbegun(id, request),
    progress: async () => undefined,
    cancel: async () => {},
  };
}
