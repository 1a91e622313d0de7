// Reads verdicts and people's labels as members of one set of categories, however each is spelled.
import { UsageError } from "../support/errors.ts";
import { clip } from "../support/text.ts";
import { type Mark, textOf } from "./marks.ts";
import type { Scale } from "./scale.ts";

/** The confusion table grows as the square of this. */
const MOST_CATEGORIES = 200;

/** An item's two categories. Either is absent if it has none. */
export interface Rated {
  label?: string;
  verdict?: string;
}

export interface Categories {
  /** In order. */
  names: string[];
  get(mark: Mark): Rated;
}

/** `judged` are those of the marks that have a verdict. */
export function categoriesOf(
  marks: Mark[],
  judged: Mark[],
  scale: Scale,
  column: string,
): Categories {
  // A category is spelled as the first verdict, or else the first label, that falls in it.
  const spellings = new Map<string, string>();
  const nameOf = (value: unknown, key: string) =>
    spellings.get(key) ?? spellings.set(key, textOf(value).trim()).get(key)!;
  const verdicts = new Map(judged.map((mark) => [mark, nameOf(mark.verdict, keyOf(mark.verdict))]));
  const verdictKeys = [...spellings.keys()];

  // A label of `1` or `yes` stands for the verdict `pass`, unless two verdicts have that score.
  const scoreOf = (key: string) => scale.scoreOfLabel(key) ?? Number(key);
  const labelKeyOf = (key: string) => {
    const alike = verdictKeys.filter((verdict) => scoreOf(verdict) === scoreOf(key));
    return alike.length === 1 ? alike[0]! : key;
  };
  const labels = new Map<string, string>();
  for (const { against } of marks) {
    requireFew(spellings.size, column);
    const key = keyOf(against);
    if (key !== "" && !labels.has(key)) labels.set(key, nameOf(against, labelKeyOf(key)));
  }
  requireShared([...new Set(verdicts.values())], [...new Set(labels.values())], column);
  return {
    names: [...spellings.values()].toSorted(naturally),
    get: (mark) => ({ label: labels.get(keyOf(mark.against)), verdict: verdicts.get(mark) }),
  };
}

/** Puts `q2` before `q10`. */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** A spreadsheet changes letter case and writes 4 as `4.0`, and its cells are all text. */
function keyOf(value: unknown): string {
  const text = textOf(value).trim().toLowerCase();
  return /^[+-]?\d{1,15}(\.\d+)?$/.test(text) ? String(Number(text)) : text;
}

function requireFew(categories: number, column: string): void {
  if (categories <= MOST_CATEGORIES) return;
  throw new UsageError(
    `--against: the verdicts and the column "${column}" have over ${MOST_CATEGORIES} different values, and agreement is measured on categories`,
  );
}

/** A judge that gives one verdict throughout may simply be wrong throughout. */
function requireShared(verdicts: string[], labels: string[], column: string): void {
  if (labels.length === 0) throw new UsageError(`--against: the column "${column}" is empty`);
  if (verdicts.length + labels.length <= 2 || verdicts.length === 0) return;
  if (labels.some((label) => verdicts.includes(label))) return;
  const some = (names: string[]) => clip(names.join(", "), 80);
  throw new UsageError(
    `--against: the column "${column}" holds ${some(labels)}, and the verdicts are ${some(verdicts)}; ` +
      "if they mean the same, give them the same scores with --labels",
  );
}
