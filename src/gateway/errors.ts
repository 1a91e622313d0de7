import type { ContentfulStatusCode } from "hono/utils/http-status";
import { messageOf } from "../support/errors.ts";

/** An error as OpenAI's API words one. */
export interface ErrorFields {
  type: string;
  code: string;
  message: string;
  /** The field or header at fault. */
  param?: string;
}

/** Thrown to answer a request with an error in place of an outcome. */
export class Refusal extends Error {
  readonly status: ContentfulStatusCode;
  readonly fields: ErrorFields;

  constructor(status: ContentfulStatusCode, fields: ErrorFields) {
    super(fields.message);
    this.status = status;
    this.fields = fields;
  }
}

export function invalidRequest(
  fields: Omit<ErrorFields, "type">,
  status: ContentfulStatusCode = 400,
): Refusal {
  return new Refusal(status, { type: "invalid_request_error", ...fields });
}

/** Whatever `read` throws is the fault of this part of the request. */
export function reading<T>(param: string | undefined, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw invalidRequest({ code: "invalid_value", message: messageOf(error), param });
  }
}

export function errorBody({ message, type, code, param }: ErrorFields) {
  return { error: { message, type, param: param ?? null, code } };
}
