// `"\frac"` is valid JSON for a form feed and "rac", which is never what its writer meant.

const oneOf = (names: string) => `(?:${names.trim().split(/\s+/).join("|")})(?![A-Za-z])`;

/** Commands whose letters after the first are no word that a line or a cell would begin with. */
const ALWAYS_LATEX = oneOf(String.raw`
  b[A-Za-z]{2,} b[fm]
  frac forall flat fbox frak frown footnote\w* frame\w+ fallingdotseq f[a-z]+(?=\{)
  nabla notin neq(?!\x20?=|[._]) n[lg]eq(?:slant)? nsu[bp]seteq nexists nparallel ncong
  n[lL]eftarrow n[rR]ightarrow n[ew]arrow natural newline newcommand newpage noindent nonumber
  nolimits normalsize
  right[a-z]* rho rangle rfloor rceil rbrace
  rbrack r[vV]ert rtimes raisebox renewcommand rm r[a-z]+(?=\{)
  times theta tfrac tbinom tilde therefore thinspace thicksim thickapprox twoheadrightarrow
  triangle(?:left|right|down|q)? tanh tan(?=[(^]) tau(?=[_^]) text[a-z]*(?=\x20?\{) tag(?=\{)
  text(?:bf|it|rm|tt|sf|sc|up|normal|color|style|width|degree|backslash|su[bp]\w+)`);

/** Commands that could also be a tab or a line break and then a short word. */
const LATEX_IN_MATH = oneOf("ne neg neq ni nmid not nu nless ngtr nsim tan tau to top text tt");

/** Each pattern first passes over `\\`, whose second backslash begins nothing. */
const ANYWHERE = new RegExp(
  String.raw`\\\\|\\(${ALWAYS_LATEX}|(?<=\S \\)(?:ne|to|tan|tau)(?= ))`,
  "g",
);
const WITHIN_MATH = new RegExp(String.raw`\\\\|\\(${LATEX_IN_MATH})`, "g");
/** A backspace or a form feed before a word is meant only in a text about control characters. */
const BEFORE_WORD = /\\\\|\\([bf][A-Za-z]+)/g;
const LONE_CONTROL = /\\\\|\\([fr])(?![A-Za-z]|\\n)/g;
/** As in Markdown, a lone dollar sign with a space inside it or a digit after it is money. */
const MATH =
  /\\\\\([^"]{1,300}?\\\\\)|\$\$[^$"]+\$\$|\$(?!\s)[^$"]{1,300}(?<!\s|\\[nt])\$(?![\w{(])/g;

/** The name of the first LaTeX command in a value's text that has a single backslash. */
export function unescapedCommand(written: string): string | undefined {
  return (
    firstCommand(written, ANYWHERE) ??
    firstCommand(written.match(MATH)?.join(" "), WITHIN_MATH) ??
    (firstCommand(written, LONE_CONTROL) ? undefined : firstCommand(written, BEFORE_WORD))
  );
}

function firstCommand(text: string | undefined, pattern: RegExp): string | undefined {
  for (const [, command] of text?.matchAll(pattern) ?? []) if (command) return command;
  return undefined;
}
