// A prompt repeats much of its input, such as a picture. This writes one text in terms of another.

/** Text of its own, or the start and end of a stretch of the base. */
export type Piece = string | [number, number];

const SAMPLE_LENGTH = 32;
/** The text is sampled one character more often, so samples meet in any shared stretch of 4 KB. */
const STRIDE = 64;
const SHORTEST_STRETCH = 256;
/** Comparing slices is many times faster than comparing their characters one by one. */
const BLOCK = 1024;

/** Takes time in proportion to the two lengths. */
export function toPieces(text: string, base: string): Piece[] {
  const places = new Map<string, number>();
  for (let place = 0; place < base.length; place += STRIDE) {
    const sample = base.slice(place, place + SAMPLE_LENGTH);
    if (!places.has(sample)) places.set(sample, place);
  }

  const pieces: Piece[] = [];
  let written = 0;
  for (let at = 0; at < text.length; at += STRIDE - 1) {
    const place = places.get(text.slice(at, at + SAMPLE_LENGTH));
    if (place === undefined) continue;
    const shift = place - at;
    const isShared = (index: number) => text.charCodeAt(index) === base.charCodeAt(index + shift);
    let [start, end] = [at, at];
    while (start > written && isShared(start - 1)) start -= 1;
    const blockAt = (index: number) => base.slice(index + shift, index + shift + BLOCK);
    while (end + BLOCK <= text.length && text.slice(end, end + BLOCK) === blockAt(end))
      end += BLOCK;
    while (isShared(end)) end += 1;
    if (end - start < SHORTEST_STRETCH) continue;
    pieces.push(text.slice(written, start), [start + shift, end + shift]);
    at = written = end;
  }
  return [...pieces, text.slice(written)];
}

export function fromPieces(pieces: Piece[], base: string): string {
  return pieces.map((piece) => (typeof piece === "string" ? piece : base.slice(...piece))).join("");
}
