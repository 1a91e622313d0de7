import fc from "fast-check";
import { RE2JS } from "re2js";
import { expect, test } from "vitest";
import { compileJsonSchema } from "../../src/validation/json-schema.ts";
import { forJavaScript, forRe2 } from "../../src/validation/pattern-dialects.ts";

const { raw } = String;

test.each([
  [raw`^(?P<y>\d{4})-(?P=y)$`, "2026-2026", "2026-2027"],
  ["(?i)^yes$", "YES", "yes!"],
  ["^(?i)yes$", "YES", " yes"],
  ["^(?i:yes) Sir$", "YES Sir", "YES SIR"],
  ["^a(?i)b$", "aB", "AB"],
  ["(?i)^(?!no)[a-z]+$", "Yes", "NOpe"],
  ["(?s)^a.b$", "a\nb", "a\n\nb"],
  [raw`(?m)\Aa$`, "a\nb", "b\na"],
  ["(?x) ^ a [ ] b # a comment\n $", "a b", "ab"],
  [raw`\A[a-z]+\Z`, "abc", "AabcZ"],
  [raw`^\\A$`, raw`\A`, ""],
  [raw`^[\p{Han}\p{Hiragana}]+$`, "東京へ", "p{Han}"],
  [raw`^\P{Greek}\p{^Greek}\pL$`, "a1λ", "λ1a"],
  [raw`^\p{IsLatin}\p{Alnum}$`, "é1", "é_"],
  ["^[[:alpha:]_][[:alnum:]]*$", "_a1", "a]"],
  ["^[[:^digit:]]+$", "a😀", "a1"],
  ["^[[:punct:]]+$", "!`{]", "a"],
  [raw`^\x{41}\101$`, "AA", "x"],
  ["^a{,2}$", "aa", "a{,2}"],
  ["^[^]]+$", "ab", "a]"],
  [raw`^[\w-.]+\_\p{Lu}$`, "a-b._É", "a_p{Lu}"],
  [raw`^\{[a-z]+}\-.$`, "{a}-😀", "a-b"],
  [raw`^\Qa.[b\E+$`, "a.[bb", "ax[b"],
  [raw`^[\U0001F600-\U0001F64F]\R\p{L&}$`, "😀\r\na", "URa"],
  [raw`(?a)^[\1-\7]\w$`, "\u0002a", "2a"],
  ["^a(?#why)b$", "ab", "a"],
  ["^(?=a)?[ab]$", "b", "c"],
])("reads %s as its author meant", (pattern, good, bad) => {
  const errorsIn = compileJsonSchema({ $ref: "#/$defs/text", $defs: { text: { pattern } } });
  expect(errorsIn(good)).toEqual([]);
  expect(errorsIn(bad)).toMatchObject([{ code: "pattern" }]);
});

test.each([
  "(",
  raw`\p{Klingon}`,
  "[[:vowel:]]",
  "[a-z&&[^aeiou]]",
  raw`^\h+$`,
  "(?R)",
  raw`(a)\2`,
  "[z-a]",
])("refuses %s at load", (pattern) => {
  expect(() => compileJsonSchema({ items: { pattern } })).toThrow(/#\/items.*cannot be read/);
  expect(() => compileJsonSchema({ patternProperties: { [pattern]: {} } })).toThrow(
    /cannot be read/,
  );
});

test("a pattern means the same after it has moved to the linear engine", () => {
  const atoms = raw`a . \s \S \w \W \d [^] [] [\s\d] [^\S\n] [^a] [a[] \u00e9 \u{1F600} \p{L}
    \p{Script=Greek} (?<n>a|\n) \. \/ [[:^alpha:]]`.split(/\s+/);
  const piece = fc.tuple(fc.constantFrom(...atoms), fc.constantFrom("", "*", "+", "?"));
  const patterns = fc.tuple(
    fc.constantFrom("", "^", raw`\A`, "(?i)^", "(?s)^"),
    fc.uniqueArray(piece, { maxLength: 3, selector: ([atom]) => atom }),
    fc.constantFrom("", "$", raw`\z`),
  );
  const unit = fc.constantFrom(..."aAé λ1\n\r\v\u00a0\u2028😀[./");
  const texts = fc.array(fc.string({ unit, maxLength: 3 }), { minLength: 20, maxLength: 20 });
  fc.assert(
    fc.property(patterns, texts, (parts, samples) => {
      const spelling = forJavaScript(parts.flat(2).join(""));
      const native = new RegExp(spelling.source, spelling.flags);
      const linear = RE2JS.compile(forRe2(spelling));
      expect(samples.map((text) => linear.test(text))).toEqual(
        samples.map((text) => native.test(text)),
      );
    }),
    { seed: 14, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) },
  );
});
