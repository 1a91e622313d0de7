// A reply as it arrives: shows each piece to the request's `watch`, and notices silence.
import { EXPIRED, type Fault, fault } from "../contract/faults.ts";
import type { ModelReply, ToolCall, Usage } from "../contract/messages.ts";
import { duration } from "../support/text.ts";
import type { Answered, CallContext, ModelRequest } from "./model.ts";

const LEAST_SILENCE_MS = 2000;
/** How long a finished reply waits for its usage. */
const USAGE_WAIT_MS = 2000;

/**
 * Runs `read`, which fills in the reply, until it ends or the reply is stopped. A stream that breaks
 * off after its finish reason has still given a whole answer.
 */
export function growReply(
  request: ModelRequest,
  context: CallContext,
  read: (reply: GrowingReply) => Promise<Answered>,
): Promise<Answered> {
  return new Promise((resolve, reject) => {
    if (request.signal.aborted) return resolve(EXPIRED);
    const reply = new GrowingReply(request, context, resolve);
    read(reply).then(
      (answered) => reply.settle(answered),
      (error: unknown) => {
        if (reply.finishReason) reply.settle(reply.whole());
        else reject(error);
        reply.close();
      },
    );
  });
}

/** A server with no parser for its model's reasoning sends it as the start of the text. */
const isOnlyThought = (text: string) => /^\s*<think>/.test(text) && !/<\/think>\s*\S/.test(text);

export class GrowingReply {
  finishReason?: string;
  usage?: Usage;
  settled = false;
  readonly #request: ModelRequest;
  readonly #context: CallContext;
  readonly #resolve: (answered: Answered) => void;
  readonly #connection = new AbortController();
  readonly #calls: ToolCall[] = [];
  #text = "";
  #reasoning = "";
  #timer?: NodeJS.Timeout;
  /** Counts progress, so that a timer can tell whether there has been any since it fired. */
  #pieces = 0;

  constructor(request: ModelRequest, context: CallContext, resolve: (answered: Answered) => void) {
    this.#request = request;
    this.#context = context;
    this.#resolve = resolve;
    request.signal.addEventListener("abort", this.#abandon);
  }

  /** Aborts when the connection should be closed. */
  get signal(): AbortSignal {
    return this.#connection.signal;
  }

  get isEmpty(): boolean {
    return !this.#text && !this.#reasoning && this.#calls.length === 0;
  }

  addText(piece: string): void {
    this.#text += piece;
    this.#progress(piece, "text");
  }

  addReasoning(piece: string): void {
    this.#reasoning += piece;
    if (piece) this.think();
    this.#progress(piece, "reasoning");
  }

  startCall(name: string, id?: string): ToolCall {
    const call = { id, name, arguments: "" };
    this.#calls.push(call);
    return call;
  }

  addArguments(call: ToolCall, piece: string): void {
    call.arguments = (call.arguments as string) + piece;
    this.#progress(piece, "tool");
  }

  /** The model has gone back to thinking, which it may do unseen and for long. */
  think(): void {
    this.#pieces += 1;
    if (!this.finishReason) this.#stopTimer();
  }

  /** The reply has come whole, so there is nothing to stop or wait for. */
  stopWatching(): void {
    this.#release();
  }

  finish(reason: string): void {
    this.finishReason = reason;
    this.#pieces += 1;
    const waitMs = Math.min(USAGE_WAIT_MS, this.#context.timeLeft() / 2);
    this.#afterSilence(waitMs, () => this.whole());
  }

  /** What a stream that has ended amounts to. */
  whole(): ModelReply | Fault {
    return this.finishReason
      ? { ...this.soFar(), finishReason: this.finishReason, usage: this.usage }
      : fault("connection_lost", "The stream ended before the reply had finished.");
  }

  /** An error that came inside a 200. Once the model has written anything, the call was not free. */
  failure(answered: Answered): Answered {
    const begun = !this.isEmpty || this.usage !== undefined;
    const interrupted = begun && "kind" in answered && answered.code === "server_error";
    return { ...answered, ...(interrupted && { code: "interrupted" }), usage: this.usage };
  }

  soFar(): ModelReply {
    return { text: this.#text, reasoning: this.#reasoning, toolCalls: this.#calls };
  }

  /** Gives the answer, and leaves the connection to end by itself so that it can be used again. */
  settle(answered: Answered): void {
    this.#release();
    this.#resolve(answered);
  }

  /** Gives the answer and closes the connection. */
  stop(answered: Answered): void {
    this.#resolve(answered);
    this.close();
  }

  close(): void {
    this.#release();
    this.#connection.abort();
  }

  readonly #abandon = (): void => this.stop(EXPIRED);

  #release(): void {
    this.settled = true;
    this.#stopTimer();
    this.#request.signal.removeEventListener("abort", this.#abandon);
  }

  #progress(piece: string, channel: "text" | "reasoning" | "tool"): void {
    if (!piece || this.settled) return;
    this.#pieces += 1;
    if (this.#request.watch?.(piece, channel))
      this.stop({ ...this.soFar(), finishReason: "runaway" });
    else if (this.#timer) this.#timer.refresh();
    else if (channel !== "reasoning" && /\S/.test(piece)) this.#expectProgress();
  }

  #expectProgress(): void {
    const silenceMs = Math.max(this.#context.deadlineMs / 4, LEAST_SILENCE_MS);
    this.#afterSilence(silenceMs, () =>
      isOnlyThought(this.#text) && this.#calls.length === 0
        ? undefined
        : fault("stalled", `The model sent nothing for ${duration(silenceMs)} in mid-answer.`),
    );
  }

  #afterSilence(ms: number, answer: () => Answered | undefined): void {
    this.#stopTimer();
    if (this.settled || ms >= this.#context.timeLeft()) return;
    this.#timer = setTimeout(() => {
      const pieces = this.#pieces;
      // A busy process runs its timers before it reads what has arrived meanwhile.
      setImmediate(() => {
        const answered = this.#pieces === pieces && !this.settled && answer();
        if (answered) this.stop(answered);
      });
    }, ms);
  }

  #stopTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
