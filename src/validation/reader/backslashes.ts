// Finds a backslash that JSON reads as an escape, although its writer meant it literally.

import { issue } from "../../contract/issue.ts";
import type { Issue } from "../../contract/outcome.ts";
import type { Json } from "../../support/json.ts";
import { toPointer } from "../pointer.ts";
import { unescapedCommand } from "./latex.ts";
import { unescapedPathPart } from "./windows-paths.ts";

/** The flaw of a value whose text, `written`, has LaTeX or a path with a single backslash. */
export function literalBackslash(written: string, value: Json): Issue | undefined {
  if (!written.includes("\\")) return undefined;
  const word = unescapedPathPart(written) ?? unescapedCommand(written);
  if (!word) return undefined;
  const misread = JSON.parse(`"\\${word}"`) as string;
  const code = misread.charCodeAt(0).toString(16).padStart(4, "0");
  return issue(
    "escape_ambiguous",
    `In JSON, \\${word} is a control character and then "${word.slice(1)}". ` +
      `Write every literal backslash as \\\\, as in \\\\${word}. If you meant the control character, write \\u${code}.`,
    toPointer(pathToText(value, misread) ?? []),
  );
}

function pathToText(value: Json, text: string): string[] | undefined {
  if (typeof value === "string") return value.includes(text) ? [] : undefined;
  for (const [key, member] of Object.entries(value ?? {})) {
    const path = pathToText(member as Json, text);
    if (path) return [key, ...path];
  }
  return undefined;
}
