import { isIPv4 } from "node:net";
import { format } from "@cfworker/json-schema";

type Format = (text: string) => boolean;

const library = format as Record<string, Format>;

/** ISO 8601 lets a duration skip a unit, as in `PT1H5S`, and models and libraries write it so. */
const DURATION =
  /^P(?!$)(?:\d+W|(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:T(?!$)(?:\d+H)?(?:\d+M)?(?:\d+S)?)?)$/;

const FORMATS = new Map<string, Format>(
  Object.entries({
    ...library,
    duration: (text) => DURATION.test(text),
    // The library takes a space for the T, and an octet with a leading zero.
    "date-time": (text) => !text.includes(" ") && library["date-time"]!(text),
    ipv4: isIPv4,
    // The library's pattern backtracks without end, and refuses private addresses.
    url: (text) => /^(https?|ftp):\/\/[^/?#]/i.test(text) && library.iri!(text),
  } satisfies Record<string, Format>),
);

export const formatNamed = (name: unknown) => FORMATS.get(name as string);

export const formatNames = () => FORMATS.keys();
