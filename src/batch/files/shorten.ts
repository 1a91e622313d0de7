import { isObject } from "../../support/json.ts";
import { clip } from "../../support/text.ts";

/** Enough of a data URL to show its type. */
const DATA_URL_CHARS = 60;

/** A value for people to read: each text has at most `length` characters, and no file's bytes. */
export function shortened(value: unknown, length: number): unknown {
  if (typeof value === "string")
    return clip(value, /^data:[^,\s]{0,200};base64,/.test(value) ? DATA_URL_CHARS : length);
  if (Array.isArray(value)) return value.map((element) => shortened(element, length));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, shortened(member, length)]),
  );
}
