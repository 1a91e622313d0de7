// Finds a quote in a document, or the passages that it was probably meant to be.

/** Below this share of common trigrams, a quote is invented rather than miscopied. */
const LEAST_SIMILARITY = 0.5;
const MOST_PASSAGES = 3;
/** A passage that is this much further off than the best is no serious rival to it. */
const RIVAL_MARGIN = 0.2;

/** Scripts without spaces may be cut between any two characters. */
const WORD =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}])[\p{L}\p{M}\p{N}])+/gu;
const NEGATION = /\b(not|no|never|none|neither|nor|without|cannot)\b|n ?['’]t\b/gi;

/** Line breaks, runs of spaces and Unicode's two ways to write an accent make no difference. */
export const squeeze = (text: string) => text.normalize().trim().replaceAll(/\s+/g, " ");

interface Word {
  start: number;
  end: number;
  trigrams: string[];
}

/** Its first word, and the one after its last. */
interface Window {
  from: number;
  to: number;
}

type Span = Window & { similarity: number };

export class Source {
  private readonly text: string;
  private words?: Word[];

  constructor(text: string) {
    this.text = squeeze(text);
  }

  contains(quote: string): boolean {
    return this.text.includes(squeeze(quote));
  }

  /** The real passages that a quote is a slip of, nearest first. Each call is linear in the text. */
  nearest(given: string): { passage: string; similarity: number }[] {
    const quote = squeeze(given);
    const wanted = wordsOf(quote);
    const words = (this.words ??= wordsOf(this.text));
    return bestWindows(words, wanted)
      .map((window) => fitted(words, window, wanted))
      .map((span) => ({ passage: this.passageAt(span, quote), similarity: span.similarity }))
      .filter(
        ({ passage, similarity }) => similarity >= LEAST_SIMILARITY && agrees(quote, passage),
      );
  }

  /** With the brackets and marks round it that the quote has too. */
  private passageAt({ from, to }: Span, quote: string): string {
    const [start, end] = [this.words![from]!.start, this.words![to - 1]!.end];
    const marks = (pattern: RegExp, text: string) => pattern.exec(text)?.[0] ?? "";
    const [before, after] = [/[^\p{L}\p{N}]{0,8}$/u, /^[^\p{L}\p{N}]{0,8}/u];
    const opening = marks(after, quote).trim()[0];
    const closing = marks(before, quote.slice(-8)).trim().at(-1);
    const lead = marks(before, this.text.slice(Math.max(start - 8, 0), start));
    const trail = marks(after, this.text.slice(end, end + 8));
    return (
      (opening && lead.includes(opening) ? lead.slice(lead.lastIndexOf(opening)) : "") +
      this.text.slice(start, end) +
      (closing ? trail.slice(0, trail.indexOf(closing) + 1) : "")
    );
  }
}

export function nearestPassages(sources: Source[], quote: string): string[] {
  const found = sources
    .flatMap((source) => source.nearest(quote))
    .toSorted((one, other) => other.similarity - one.similarity)
    .filter(({ similarity }, _index, [best]) => similarity >= best!.similarity - RIVAL_MARGIN);
  return [...new Set(found.map(({ passage }) => passage))].slice(0, MOST_PASSAGES);
}

/** A quote that has another number, or says the opposite, is a different claim and no slip. */
function agrees(quote: string, passage: string): boolean {
  const numbers = new Set(passage.match(/\d+/g));
  const negations = (text: string) => text.match(NEGATION)?.length ?? 0;
  return (
    (quote.match(/\d+/g) ?? []).every((number) => numbers.has(number)) &&
    negations(quote) === negations(passage)
  );
}

function wordsOf(text: string): Word[] {
  const known = new Map<string, string[]>();
  return Array.from(text.matchAll(WORD), ({ 0: word, index }) => {
    if (!known.has(word)) {
      const padded = ` ${word.toLowerCase()} `;
      const trigram = (_: unknown, at: number) => padded.slice(at, at + 3);
      known.set(word, Array.from({ length: padded.length - 2 }, trigram));
    }
    return { start: index, end: index + word.length, trigrams: known.get(word)! };
  });
}

/** The Dice similarity between a quote and a changing set of words. */
class Overlap {
  /** How many more of each trigram the quote has than the words. */
  private readonly lacking = new Map<string, number>();
  private size = 0;
  private shared = 0;

  constructor(quote: Word[]) {
    for (const trigram of quote.flatMap(({ trigrams }) => trigrams)) {
      this.lacking.set(trigram, (this.lacking.get(trigram) ?? 0) + 1);
      this.size += 1;
    }
  }

  change({ trigrams }: Word, by: 1 | -1): number {
    this.size += by * trigrams.length;
    for (const trigram of trigrams) {
      const lacked = this.lacking.get(trigram);
      if (lacked === undefined) continue;
      this.lacking.set(trigram, lacked - by);
      if (Math.max(lacked, lacked - by) > 0) this.shared += by;
    }
    return (2 * this.shared) / this.size;
  }
}

/** The best few places, apart from each other, for a window as many words long as the quote. */
function bestWindows(words: Word[], quote: Word[]): Window[] {
  const { length } = quote;
  const overlap = new Overlap(quote);
  // Trigrams know no order, so of two windows with the same words the one that ends alike wins.
  const ending = quote.at(-1)?.trigrams.join();
  const scores = words.map((word, index) => {
    if (index >= length && length > 0) overlap.change(words[index - length]!, -1);
    const score = overlap.change(word, 1);
    return score >= LEAST_SIMILARITY && word.trigrams.join() === ending ? score + 0.1 : score;
  });
  const best: Window[] = [];
  while (best.length < MOST_PASSAGES) {
    const last = scores.reduce((top, score, index) => (score > scores[top]! ? index : top), 0);
    if (!(scores[last]! >= LEAST_SIMILARITY / 2)) break;
    best.push({ from: Math.max(last + 1 - length, 0), to: last + 1 });
    scores.fill(0, best.at(-1)!.from, last + length);
  }
  return best;
}

/** Moves a window's start, and then its end, to where it is most like the quote. */
function fitted(words: Word[], window: Window, quote: Word[]): Span {
  const reach = 2 * quote.length + 2;
  const half = Math.ceil(quote.length / 2);
  /** How much of `run` to keep. It must end in a word that has something of that end of the quote. */
  const bestStart = (run: Word[], end: Word[]) => {
    const overlap = new Overlap(quote);
    const atEnd = new Set(end.flatMap(({ trigrams }) => trigrams));
    const scores = run.map((word) => {
      const score = overlap.change(word, 1);
      return word.trigrams.some((trigram) => atEnd.has(trigram)) ? score : 0;
    });
    const similarity = scores.reduce((top, score) => Math.max(top, score), 0);
    return { length: scores.indexOf(similarity) + 1, similarity };
  };
  const backwards = words.slice(Math.max(window.to - reach, 0), window.to).toReversed();
  const from = window.to - bestStart(backwards, quote.slice(0, half)).length;
  const { length, similarity } = bestStart(words.slice(from, from + reach), quote.slice(-half));
  return { from, to: from + length, similarity };
}
