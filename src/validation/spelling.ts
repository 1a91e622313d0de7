const plain = (word: string) => word.toLowerCase().replaceAll(/[_-]/g, "");
const lessOne = (word: string) => [
  word,
  ...Array.from(word, (_, at) => word.slice(0, at) + word.slice(at + 1)),
];

/** The known word that `word` is one slip away from. Short words are too alike to tell. */
export function meantBy(word: string, known: Iterable<string>): string | undefined {
  if (word.length < 4) return undefined;
  const slips = new Set(lessOne(plain(word)));
  return [...known].find((each) => lessOne(plain(each)).some((slip) => slips.has(slip)));
}
