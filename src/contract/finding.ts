import { z } from "zod";

/** A problem that a check found, or a caller's own validator. Bare text is its message. */
export const findingSchema = z.union([
  z.string(),
  z.object({
    message: z.string(),
    /** Default `check`. */
    code: z.string().nullish(),
    /** A JSON Pointer. Default: the whole value. */
    path: z.string().nullish(),
    /** The values that would mend the field. An empty list says that none would. */
    allowed: z.array(z.unknown()).nullish(),
  }),
]);

export type Finding = z.infer<typeof findingSchema>;
