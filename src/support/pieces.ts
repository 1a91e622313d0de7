const PIECE_CHARS = 64 * 1024;

/** Joins short texts into long ones, as each write has a cost. Those before an error are still given. */
export async function* inLargePieces(texts: AsyncIterable<string>): AsyncGenerator<string> {
  let piece = "";
  try {
    for await (const text of texts) {
      piece += text;
      if (piece.length < PIECE_CHARS) continue;
      const full = piece;
      piece = "";
      yield full;
    }
  } finally {
    if (piece) yield piece;
  }
}
