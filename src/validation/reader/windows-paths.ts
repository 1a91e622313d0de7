// `"C:\temp\new"` is valid JSON for "C:", a tab, "emp", a line break and "ew".

const PART = String.raw`[nrt][a-z][\w-]{0,100}`;
const DRIVE = "[C-PR-Z]:";
/** What makes a path of `C:\name` in a sentence, where it could be a label and then a new line. */
const GOES_ON = String.raw`(?:\.[a-z]{2,4}\b|\\[nrt][a-z][\w-]*(?![\w: -])|\\[nrt][a-z]+[\\.])`;

const ALONE = String.raw`["'](?:${DRIVE}|[c-e]:|\.\.?|%\w+%)\\(${PART})(?=["']|${GOES_ON})`;
const IN_SENTENCE = String.raw`[ "'(=\x60]${DRIVE}\\(te?mp\b|${PART}(?=${GOES_ON}))`;
const PATH = new RegExp(`${ALONE}|${IN_SENTENCE}`);
/** `C:` is then only the third of some choices. */
const LETTERED_LIST = /(?:\b|\\n)B:\\[nt]/;

/** The first folder or file of a Windows path in a value's text that has a single backslash. */
export function unescapedPathPart(written: string): string | undefined {
  const [, alone, inSentence] = PATH.exec(written) ?? [];
  const part = alone ?? inSentence;
  return part && !LETTERED_LIST.test(written) ? part : undefined;
}
