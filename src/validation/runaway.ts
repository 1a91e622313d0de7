// Notices a reply that has begun to loop.

/** A loop is stopped after about this many tokens of it, which few honest replies repeat. */
const LOOP_TOKENS = 320;
const LEAST_REPEATS = 3;
/** The end of the reply is looked at once in so many characters, which keeps the cost linear. */
const STRIDE = 96;
const WINDOW = 4096;

/** White space or digits need not repeat exactly. Most models spend a token on each. */
const ENDLESS_RUN = /^(\s{380}|[\d.]{380})$/;
/** About one token each: a short word or part of a long one, or any other character. */
const TOKEN = / ?[A-Za-z]{1,6}|[!-/:-@[-`{-~]{1,2}|[^ ]/g;

export class LoopDetector {
  private tail = "";
  private unseen = 0;

  /** Takes the next piece of the text, and says whether the text now ends in a loop. */
  add(piece: string): boolean {
    this.tail += piece;
    this.unseen += piece.length;
    if (this.unseen < STRIDE) return false;
    this.unseen = 0;
    this.tail = this.tail.slice(-WINDOW);
    return endsInLoop(this.tail);
  }
}

export function endsInLoop(text: string): boolean {
  if (text.length < LOOP_TOKENS) return false;
  if (ENDLESS_RUN.test(text.slice(-380))) return true;
  const repeated = repeatedEnd(text.slice(-WINDOW));
  return repeated.length >= LOOP_TOKENS && (repeated.match(TOKEN)?.length ?? 0) >= LOOP_TOKENS;
}

const borders = new Uint16Array(WINDOW + 1);

/** The longest end of a text that is one stretch over and over, by Knuth, Morris and Pratt's table. */
function repeatedEnd(text: string): string {
  const last = text.length - 1;
  let longest = 0;
  for (let length = 2, border = 0; length <= text.length; length += 1) {
    const next = text.charCodeAt(last - length + 1);
    while (border > 0 && text.charCodeAt(last - border) !== next) border = borders[border]!;
    if (text.charCodeAt(last - border) === next) border += 1;
    borders[length] = border;
    if (length >= LEAST_REPEATS * (length - border)) longest = length;
  }
  return text.slice(text.length - longest);
}
