// `"\frac"` is valid JSON for a form feed and "rac", which is never what its writer meant.

import { issue } from "../../contract/issue.ts";
import type { Issue } from "../../contract/outcome.ts";
import type { Json } from "../../support/json.ts";
import { toPointer } from "../pointer.ts";

const oneOf = (names: string) => `(?:${names.trim().split(/\s+/).join("|")})(?![A-Za-z])`;

/** Commands whose letters after the first are no word that a line or a cell would begin with. */
const ALWAYS_LATEX = oneOf(String.raw`
  b[A-Za-z]{2,} b[fm]
  frac forall flat fbox frak frown footnote\w* frame\w+ fallingdotseq f[a-z]+(?=\{)
  nabla notin neq(?!\x20?=|[._]) n[lg]eq(?:slant)? nsu[bp]seteq nexists nparallel ncong
  n[lL]eftarrow n[rR]ightarrow n[ew]arrow natural newline newcommand newpage noindent nonumber
  nolimits normalsize
  right(?:arrow|leftharpoons|leftarrows|harpoonup|harpoondown)? rho rangle rfloor rceil rbrace
  rbrack r[vV]ert rtimes raisebox renewcommand rm r[a-z]+(?=\{)
  times theta tfrac tbinom tilde therefore thinspace thicksim thickapprox twoheadrightarrow
  triangle(?:left|right|down|q)? tanh tan(?=[(^]) tau(?=[_^]) text(?=\x20?\{) tag(?=\{)
  text(?:bf|it|rm|tt|sf|sc|up|normal|color|style|width|degree|backslash|su[bp]\w+)`);

/** Commands that could also be a tab or a line break and then a short word. */
const LATEX_IN_MATH = oneOf("ne neg neq ni nmid not nu nless ngtr nsim tan tau to top text tt");

/** Each pattern first passes over `\\`, whose second backslash begins nothing. */
const ANYWHERE = new RegExp(
  String.raw`\\\\|\\(${ALWAYS_LATEX}|(?<=\S \\)(?:ne|to|tan|tau)(?= ))`,
  "g",
);
const WITHIN_MATH = new RegExp(String.raw`\\\\|\\(${LATEX_IN_MATH})`, "g");
/** As in Markdown, a lone dollar sign with a space inside it or a digit after it is money. */
const MATH = /\$\$[^$"]+\$\$|\$(?!\s)[^$"]{1,300}(?<!\s|\\[nt])\$(?![\w{(])/g;

/** The flaw of a value whose text, `written`, has a LaTeX command with a single backslash. */
export function unescapedLatex(written: string, value: Json): Issue | undefined {
  if (!written.includes("\\")) return undefined;
  const command =
    firstCommand(written, ANYWHERE) ?? firstCommand(written.match(MATH)?.join(" "), WITHIN_MATH);
  if (!command) return undefined;
  const misread = JSON.parse(`"\\${command}"`) as string;
  const code = misread.charCodeAt(0).toString(16).padStart(4, "0");
  return issue(
    "escape_ambiguous",
    `In JSON, \\${command} is a control character and then "${command.slice(1)}". ` +
      `Write every literal backslash as \\\\, as in \\\\${command}. If you meant the control character, write \\u${code}.`,
    toPointer(pathToText(value, misread) ?? []),
  );
}

function firstCommand(text: string | undefined, pattern: RegExp): string | undefined {
  for (const [, command] of text?.matchAll(pattern) ?? []) if (command) return command;
  return undefined;
}

function pathToText(value: Json, text: string): string[] | undefined {
  if (typeof value === "string") return value.includes(text) ? [] : undefined;
  for (const [key, member] of Object.entries(value ?? {})) {
    const path = pathToText(member as Json, text);
    if (path) return [key, ...path];
  }
  return undefined;
}
