// kubectl reads an older YAML than a task file's: `0400` is octal, and `yes` and `off` are booleans.
// The `yaml` package's own 1.1 mode differs from it too, in reading dates and `12:30` as well.

import { parseAllDocuments, visit } from "yaml";

const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF)$/;
const NUMBER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?)$/i;

/** The one document of a text. Empty ones, as after a last `---`, do not count. */
export function parseAsKubectl(text: string): unknown {
  const values = parseAllDocuments(text, { merge: true, logLevel: "error" })
    .map((document) => {
      if (document.errors[0]) throw document.errors[0];
      visit(document, {
        Scalar(_key, scalar) {
          if (scalar.type === "PLAIN" && !scalar.tag)
            scalar.value = valueOfUnquoted(scalar.source!) ?? scalar.value;
        },
      });
      return document.toJS() as unknown;
    })
    .filter((value) => value !== null);
  if (values.length > 1)
    throw new Error(`the file holds ${values.length} documents; keep only the Job`);
  return values[0];
}

function valueOfUnquoted(source: string): boolean | number | undefined {
  if (TRUE.test(source)) return true;
  if (FALSE.test(source)) return false;
  const [, sign, digits] = NUMBER.exec(source.replaceAll(/(?!^)_/g, "")) ?? [];
  if (digits === undefined) return undefined;
  const size = Number(digits.replace(/^0(?=[0-7]+$)/, "0o"));
  return sign === "-" ? -size : size;
}
