// How models mark their reasoning when the server leaves it in the reply's text.

import { endOfMatch, matchFrom } from "./match.ts";

/** A string is matched as it is written. */
type Marker = string | RegExp;

interface ReasoningStyle {
  models: string;
  /** A reply may lack it, because chat templates often put it in the prompt. */
  opens?: Marker;
  closes: Marker;
  /** What the model writes round its answer, besides special tokens of the form `<|name|>`. */
  framesAnswer?: Marker[];
  /** Any model might write these words, so they count only as a pair that begins the reply. */
  ordinaryWords?: true;
}

const anyCase = (pattern: string) =>
  pattern.replaceAll(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const THINK_TAG = `(?:\\w{1,20}[:_])?(?:${anyCase("think|thinking|thought|reasoning|scratchpad")})`;

const REASONING_STYLES: ReasoningStyle[] = [
  {
    models: "DeepSeek, Qwen, GLM, Seed, MiniMax, LongCat, EXAONE, and any model told to use tags",
    opens: new RegExp(`<${THINK_TAG}>`),
    closes: new RegExp(`</${THINK_TAG}>`),
    framesAnswer: [/<\/?(?:answer|response)>/],
  },
  { models: "Magistral", opens: /\[(?:THINK|think)\]/, closes: /\[\/(?:THINK|think)\]/ },
  { models: "Kimi VL", opens: "◁think▷", closes: "◁/think▷" },
  {
    models: "Kimi K3",
    opens: "<|open|>think<|sep|>",
    closes: "<|close|>think<|sep|>",
    framesAnswer: [/<\|(?:open|close)\|>(?:response|message)<\|sep\|>/],
  },
  {
    models: "gpt-oss (Harmony)",
    opens: "<|channel|>analysis",
    closes: /<\|channel\|>final.{0,30}?<\|message\|>/,
  },
  {
    models: "gpt-oss, from a server that strips special tokens",
    opens: /^analysis(?=[^\s:,.])/,
    closes: /assistantfinal(?: ?json)?/,
  },
  {
    models: "Gemma 4",
    opens: "<|channel>thought",
    closes: "<channel|>",
    framesAnswer: ["<turn|>"],
  },
  {
    models: "MedGemma",
    opens: "<unused94>",
    closes: "<unused95>",
    framesAnswer: ["<end_of_turn>"],
  },
  { models: "OpenThinker, Sky-T1", opens: "<|begin_of_thought|>", closes: "<|end_of_thought|>" },
  { models: "Command", opens: "<|START_THINKING|>", closes: "<|END_THINKING|>" },
  { models: "Apertus", opens: "<|inner_prefix|>", closes: "<|inner_suffix|>" },
  { models: "PLaMo", opens: "<|plamo:begin_think:plamo|>", closes: "<|plamo:end_think:plamo|>" },
  { models: "openPangu", opens: "[unused16]", closes: "[unused17]" },
  { models: "Apriel", closes: "[BEGIN FINAL RESPONSE]", framesAnswer: ["[END FINAL RESPONSE]"] },
  {
    models: "Granite 3",
    opens: /Here(?: is|'s) my thought process:/,
    closes: /Here(?: is|'s) my response:/,
    ordinaryWords: true,
  },
];

const anyOf = (markers: (Marker | undefined)[]) =>
  markers
    .filter((marker) => marker !== undefined)
    .map((marker) =>
      typeof marker === "string" ? marker.replaceAll(/[|[\]]/g, "\\$&") : marker.source,
    )
    .join("|");

const UNMISTAKABLE = REASONING_STYLES.filter((style) => !style.ordinaryWords);
const SEARCHES = REASONING_STYLES.filter(({ opens }) => opens).map((style) => ({
  ordinaryWords: style.ordinaryWords,
  opens: new RegExp(`\\s*(?:${anyOf([style.opens])})`, "y"),
  closes: new RegExp(anyOf([style.closes]), "g"),
}));

/** Sources of patterns, for building larger ones. */
export const OPENS_REASONING = anyOf(UNMISTAKABLE.map(({ opens }) => opens));
export const CLOSES_REASONING = anyOf(UNMISTAKABLE.map(({ closes }) => closes));
export const CLOSES_ANY_REASONING = anyOf(REASONING_STYLES.map(({ closes }) => closes));
export const FRAMES_ANSWER = anyOf([
  ...REASONING_STYLES.flatMap(({ framesAnswer = [] }) => framesAnswer),
  /<\|[\w:]{1,40}\|>/,
]);

/** A search for the marker that closes the reasoning which opens at `start`. */
export function closerOfReasoningAt(text: string, start: number): RegExp {
  return SEARCHES.find(({ opens }) => matchFrom(opens, text, start))!.closes;
}

/** Where reasoning ends that begins the text and is marked by ordinary words. */
export function endOfWordedReasoning(text: string): number | undefined {
  const style = SEARCHES.find((each) => each.ordinaryWords && matchFrom(each.opens, text, 0));
  return style && endOfMatch(style.closes, text, 0);
}
