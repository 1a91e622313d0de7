import { MAX_BYTES } from "../contract/sizes.ts";
import { tokensInBytes } from "../contract/tokens.ts";
import type { ModelRequest } from "../models/model.ts";
import { readReply } from "../validation/reader/read-reply.ts";
import { LoopDetector } from "../validation/runaway.ts";
import type { Shape } from "../validation/shape.ts";

type Channel = Parameters<NonNullable<ModelRequest["watch"]>>[1];

/** More white space than any model puts between a value and its next word. */
const TRAILING_BLANKS = 48;

/** Follows one streamed reply, and says when nothing more is to be gained from it. */
export class Watch {
  /** `finished`: a whole value, and then only white space. */
  stopped?: "finished" | "looping";
  private readonly shape?: Shape;
  private readonly cutsLoops: boolean;
  private readonly loops: Partial<Record<Channel, LoopDetector>> = {};
  private readonly answer = { text: "", tool: "" };
  private blanks = 0;
  private blanksToLookAt = TRAILING_BLANKS;
  private wasSpared = false;
  private pieces = 0;
  private bytes = 0;

  /** Without a `shape` the answer is free text, which has no known end. */
  constructor(shape: Shape | undefined, cutsLoops: boolean) {
    this.shape = shape;
    this.cutsLoops = cutsLoops;
  }

  /** A piece is at least one token. */
  get outputTokens(): number {
    return Math.max(this.pieces, tokensInBytes(this.bytes));
  }

  readonly add = (piece: string, channel: Channel): boolean => {
    this.pieces += 1;
    this.bytes += Buffer.byteLength(piece);
    if (channel !== "reasoning" && this.isFinishedAfter(piece, channel)) this.stopped = "finished";
    else if (this.cutsLoops && this.isLoopingAfter(piece, channel)) this.stopped = "looping";
    // No reply of this size is read, on any attempt.
    else if (this.answer.text.length + this.answer.tool.length > MAX_BYTES) return true;
    return this.stopped !== undefined;
  };

  private isFinishedAfter(piece: string, channel: "text" | "tool"): boolean {
    this.answer[channel] += piece;
    const { length } = piece.trimEnd();
    this.blanks = piece.length - length + (length === 0 ? this.blanks : 0);
    if (this.blanks < this.blanksToLookAt) return false;
    // Deep indentation is no end. Asking for more each time bounds how often the reply is read.
    this.blanksToLookAt = 2 * this.blanks;
    return this.isWhole(channel);
  }

  /** A whole answer that repeats itself gets one chance to end, and so to have its usage reported. */
  private isLoopingAfter(piece: string, channel: Channel): boolean {
    if (!(this.loops[channel] ??= new LoopDetector()).add(piece)) return false;
    const spared = !this.wasSpared && channel !== "reasoning" && this.isWhole(channel);
    this.wasSpared = true;
    return !spared;
  }

  private isWhole(channel: "text" | "tool"): boolean {
    return this.shape !== undefined && readReply(this.answer[channel], this.shape, "length").ok;
  }
}
