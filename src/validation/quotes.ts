import type { Problem } from "../contract/issue.ts";
import { MAX_ERRORS } from "../contract/sizes.ts";
import { quote } from "../support/text.ts";
import { nearestPassages, type Source, squeeze } from "./passages.ts";

export interface Quotation {
  text: string;
  /** Where it stands in the value. */
  path: string;
  /** What it must occur in one of, and the name by which the model knows those. */
  sources: Source[];
  sourceName: string;
  /** Names another text that the model was shown, if the quotation is in that one. */
  foundElsewhere?(): string | undefined;
}

/** A problem for each quotation that is not in its source, with the nearest real passages. */
export function ungrounded(quotations: Quotation[], code: string): Problem[] {
  return quotations
    .filter(({ text, sources }) => !squeeze(text) || !sources.some((each) => each.contains(text)))
    .map((quotation, index) => {
      const { text, path, sourceName } = quotation;
      // The search is linear in the source, and the model is shown only so many errors.
      const { allowed, advice } = index < MAX_ERRORS ? remedyFor(quotation) : COPY;
      return { code, path, allowed, message: `${quote(text)} is not in ${sourceName}. ${advice}` };
    });
}

const COPY = { allowed: [], advice: "Copy its text exactly." };

/** A true quote from the wrong text is a muddle, which a likeness from the right one would only hide. */
function remedyFor(quotation: Quotation): { allowed: string[]; advice: string } {
  const elsewhere = quotation.foundElsewhere?.();
  if (elsewhere !== undefined) return { allowed: [], advice: `It is from ${elsewhere}.` };
  const allowed = nearestPassages(quotation.sources, quotation.text);
  const nearest = allowed.map((passage) => quote(passage, 280)).join(", ");
  return nearest ? { allowed, advice: `The nearest text there is ${nearest}.` } : COPY;
}
