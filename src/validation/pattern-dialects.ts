// Patterns come as Python, Rust, Go and Java write them. These functions respell them, token by token.

/** An escape with its argument, if it has one. */
const ESCAPE = String.raw`\\(?:[pPxu]\{[^}]*\}|[pP][A-Z]|U[\da-fA-F]{8}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|0[0-7]{1,2}|[1-3][0-7]{2}|c[A-Za-z]|k<\w+>|[^])`;
const POSIX_CLASS = String.raw`\[:\^?[a-z]+:\]`;
/** Outside JavaScript a `]` that comes first is a member, as in `[^]]`. */
const FIRST_BRACKET = String.raw`\](?=(?:\\[^]|[^[\\])*?\]|\[\])`;
const classOf = (start: string) => String.raw`\[\^?${start}(?:${POSIX_CLASS}|\\[^]|[^\]\\])*\]`;
const GROUP = String.raw`\(\?(?:P?<\w+>|P=\w+\)|#[^)]*\))`;
const LITERAL_TEXT = String.raw`\\Q[^]*?\\E`;
const REPEAT = String.raw`\{(?:\d+,?\d*|,\d+)\}`;

const tokens = (...kinds: string[]) => new RegExp([...kinds, "[^]"].join("|"), "gu");
const FOREIGN_TOKENS = tokens(
  LITERAL_TEXT,
  ESCAPE,
  classOf(`(?:${FIRST_BRACKET})?`),
  GROUP,
  REPEAT,
);
const VERBOSE_TOKENS = tokens(ESCAPE, classOf(""), "#.*");
const JAVASCRIPT_TOKENS = tokens(ESCAPE, classOf(""), GROUP);
const CLASS_TOKENS = tokens(ESCAPE, POSIX_CLASS);

const POSIX = new Map(
  Object.entries({
    alnum: "0-9A-Za-z",
    alpha: "A-Za-z",
    ascii: String.raw`\x00-\x7f`,
    blank: String.raw` \t`,
    cntrl: String.raw`\x00-\x1f\x7f`,
    digit: "0-9",
    graph: "!-~",
    lower: "a-z",
    print: " -~",
    punct: String.raw`!-\/:-@\[-\x60\{-~`,
    space: String.raw`\t-\r `,
    upper: "A-Z",
    word: "0-9A-Za-z_",
    xdigit: "0-9A-Fa-f",
  }),
);

/** These hold with or without the flag `m`. A lookaround alone would also match inside an emoji. */
const [START, END] = ["^(?<![^])", "$(?![^])"];
const OUTSIDE_CLASS: Record<string, string> = {
  "\\A": START,
  "\\z": END,
  "\\Z": END,
  "\\R": String.raw`(?:\r\n|[\n-\r\x85\u2028\u2029])`,
  "{": "\\{",
  "}": "\\}",
  "]": "\\]",
};
const CONTROLS: Record<string, string> = { "\\a": "\\x07", "\\e": "\\x1b" };

export interface Spelling {
  source: string;
  flags: string;
}

export function compiles({ source, flags }: Spelling): boolean {
  try {
    return Boolean(new RegExp(source, flags));
  } catch {
    return false;
  }
}

/** The pattern for JavaScript's Unicode mode. Throws on syntax that it would take for plain letters. */
export function forJavaScript(pattern: string): Spelling {
  if (compiles({ source: pattern, flags: "u" })) return { source: pattern, flags: "u" };
  const [opening = ""] = /^\^?(?:\(\?[aimsux]+\))+/.exec(pattern) ?? [];
  const body = (opening.startsWith("^") ? START : "") + pattern.slice(opening.length);
  const compact = opening.includes("x")
    ? body.replaceAll(VERBOSE_TOKENS, (token) => (/^[\s#]/.test(token) ? "" : token))
    : body;
  const flags = ["i", "m", "s"].filter((flag) => opening.includes(flag)).join("");
  const source = compact.replaceAll(FOREIGN_TOKENS, respellToken);
  const spelling = { source, flags: `${flags}u` };
  // Only outside Unicode mode may a lookahead be repeated, as in `(?=a)?`.
  const older = { source: pattern, flags: "" };
  const needsOlder = /\(\?[=!]/.test(pattern) && !/\\[\dAZkpPz]|\[:|\\[ux]\{/.test(pattern);
  return needsOlder && !compiles(spelling) && compiles(older) ? older : spelling;
}

function respellToken(token: string): string {
  if (Object.hasOwn(OUTSIDE_CLASS, token)) return OUTSIDE_CLASS[token]!;
  if (token.startsWith("(?#")) return "";
  if (token.startsWith("\\Q") && token.endsWith("\\E"))
    return Array.from(token.slice(2, -2), (char) => codePoint(char.codePointAt(0)!)).join("");
  if (token.startsWith("(?P=")) return `\\k<${token.slice(4, -1)}>`;
  if (token.startsWith("(?P<")) return token.replace("P", "");
  if (token.startsWith("{,")) return `{0${token.slice(1)}`;
  if (isClass(token)) return respellClass(token);
  return respellEscape(token, (members) => `[${members}]`);
}

const isClass = (token: string) => token.length > 1 && token.startsWith("[");
const isSet = (member = "") => /^(\\[dDsSwWpP]|\[:)/.test(member);

function membersOf(token: string): [opening: string, members: string[]] {
  const opening = token.startsWith("[^") ? "[^" : "[";
  return [opening, token.slice(opening.length, -1).match(CLASS_TOKENS) ?? []];
}

function respellClass(token: string): string {
  if (/(&&|--|~~)(\[|\\[pP])/.test(token))
    throw new Error("operations on classes are not supported");
  const [opening, members] = membersOf(token);
  const respelt = members.map((member, at) => {
    if (member === "-" && (isSet(members[at - 1]) || isSet(members[at + 1]))) return "\\-";
    if (member === "]") return "\\]";
    if (/^\\[1-7]$/.test(member)) return codePoint(Number(member[1]));
    if (!member.startsWith("[:")) return respellEscape(member, (inner) => inner);
    const ranges = POSIX.get(member.replaceAll(/\W/g, ""));
    if (!ranges) throw new Error(`there is no class ${member}`);
    return member.includes("^") ? rangesOf(`[^${ranges}]`) : ranges;
  });
  return `${opening}${respelt.join("")}]`;
}

function respellEscape(token: string, asClass: (members: string) => string): string {
  if (token.length === 1 || !token.startsWith("\\")) return token;
  if (/^\\[pP]./.test(token)) return respellProperty(token, asClass);
  if (token.startsWith("\\x{")) return token.replace("x", "u");
  if (/^\\U./.test(token)) return `\\u{${token.slice(2)}}`;
  if (/^\\\d\d/.test(token)) return codePoint(Number.parseInt(token.slice(1), 8));
  if (Object.hasOwn(CONTROLS, token)) return CONTROLS[token]!;
  if (/^\\[CEGHKNQRUVXgh]$/.test(token)) throw new Error(`${token} is not supported`);
  if (/^\\([\dbBdDsSwWfnrtv]|[ckux].+)$/.test(token)) return token;
  return codePoint(token.codePointAt(1)!);
}

/** `\pL`, `\p{Han}`, `\p{^Greek}`, and Java's `\p{IsLatin}` and `\p{Alnum}`. */
function respellProperty(token: string, asClass: (members: string) => string): string {
  const isNegated = token.startsWith("\\P") !== token.includes("^");
  const name = token
    .slice(2)
    .replaceAll(/^\{\^?(Is)?|\}$/g, "")
    .replace("L&", "LC");
  const capitalised = name.replace(/^./, (letter) => letter.toUpperCase());
  const known = [name, capitalised, `Script=${capitalised}`]
    .map((each) => `\\${isNegated ? "P" : "p"}{${each}}`)
    .find((source) => compiles({ source, flags: "u" }));
  if (known) return known;
  const ranges = POSIX.get(name.toLowerCase());
  if (!ranges) throw new Error(`there is no property ${token}`);
  return asClass(isNegated ? rangesOf(`[^${ranges}]`) : ranges);
}

const codePoint = (code: number) => `\\u{${code.toString(16)}}`;

/** A class's members as ranges, so that it can go inside another. It must not tell astral ones apart. */
function rangesOf(source: string): string {
  const members = new RegExp(source, "u");
  const has = (code: number) =>
    code >= 0 && code <= 0xffff && members.test(String.fromCharCode(code));
  let ranges = "";
  for (let code = 0; code <= 0xffff; code += 1) {
    if (!has(code)) continue;
    if (!has(code - 1)) ranges += `${codePoint(code)}-`;
    if (!has(code + 1)) ranges += codePoint(code === 0xffff ? 0x10ffff : code);
  }
  return ranges;
}

/** The same pattern for RE2, which reads `.` and `\s` more narrowly and refuses what it cannot do. */
export function forRe2({ source, flags }: Spelling): string {
  const respelt = source.replaceAll(JAVASCRIPT_TOKENS, (token) => {
    if (token === "." && !flags.includes("s")) return `[${rangesOf(".")}]`;
    if (token === "\\s" || token === "\\S") return `[${rangesOf(token)}]`;
    if (token === "[^]" || token === "[]") return token;
    if (token.startsWith("(?<")) return "(?:";
    if (!isClass(token)) return token;
    const [opening, members] = membersOf(token);
    const spelt = members.map((member) =>
      /^\\[sS]$/.test(member) ? rangesOf(member) : member === "[" ? "\\[" : member,
    );
    return `${opening}${spelt.join("")}]`;
  });
  const anchored = respelt.replaceAll(START, "\\A").replaceAll(END, "\\z");
  const escaped = anchored.replaceAll(JAVASCRIPT_TOKENS, re2Token);
  return flags === "u" ? escaped : `(?${flags.replace("u", "")})${escaped}`;
}

function re2Token(token: string): string {
  if (token === "[^]") return String.raw`[\s\S]`;
  if (token === "[]") return String.raw`[^\s\S]`;
  return token.replaceAll(CLASS_TOKENS, (part) => {
    // Two of these make one character in JavaScript, and two in RE2.
    if (/^\\ud[89ab]/i.test(part)) throw new Error("surrogate pairs are not supported");
    if (part.startsWith("\\u")) return `\\x{${part.slice(2).replaceAll(/[{}]/g, "")}}`;
    return part.replace(/^(\\[pP]\{)(?:Script|sc|General_Category|gc)=/, "$1");
  });
}
