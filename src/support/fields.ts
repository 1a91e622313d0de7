// Kinds of field that several parts of a task share.
import { z } from "zod";

export const urlSchema = z
  .url({
    protocol: /^https?$/,
    error: ({ input }) =>
      input === undefined ? undefined : "use a full http:// or https:// address",
  })
  .refine(
    (url) => !/^\w+:\/\/[^/]*@/.test(url),
    "take the user and password out; a key goes in an environment variable",
  );

/** The message leaves out what was written, which may be the secret itself. */
export const envNameSchema = z
  .string()
  .regex(
    /^(?!(?=.*[a-z])(?=.*\d).{20})[A-Za-z_]\w*$/,
    "give the name of an environment variable, never its value",
  );

export const pointerSchema = z.string().regex(/^(\/|$)/, "use a JSON Pointer, such as /split");

export const functionSchema = z.custom(
  (value) => typeof value === "function",
  "expected a function",
);
