import { matchFrom } from "./match.ts";
import { isQuote } from "./strings.ts";

const LINE_COMMENT = /(?:\/\/|#(?=\s)).*/y;

/** Where the comment that begins at `start` ends, or `start` if none does. */
export function endOfComment(text: string, start: number): number {
  if (text.startsWith("/*", start)) {
    const end = text.indexOf("*/", start + 2);
    return end === -1 ? text.length : end + 2;
  }
  const comment = matchFrom(LINE_COMMENT, text, start)?.[0] ?? "";
  const before =
    text
      .slice(Math.max(start - 40, 0), start)
      .trimEnd()
      .at(-1) ?? "";
  return continuesValue(before, comment) ? start : start + comment.length;
}

/** Right after a value, it may be the rest of that value: `"a "# b" c"`, or `10//2`. */
function continuesValue(before: string, comment: string): boolean {
  if (isQuote(before)) return comment.includes(before);
  return /\d/.test(before) && /^\/\/\s*[\d(][^a-z]*$/i.test(comment);
}
