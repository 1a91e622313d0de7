import type { IncomingMessage } from "node:http";
import { MAX_REQUEST_BYTES } from "../contract/sizes.ts";
import { invalidRequest } from "./errors.ts";

/**
 * Past the limit it refuses at once, and lets the rest of the body flow by. Hono's limit leaves it
 * unread, which breaks the connection under the client's next request.
 */
export function readBody(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const refuse = () => {
      request.off("data", keep).resume();
      chunks.length = 0;
      const message = "The body is over the limit of 20 MB; pass large files by their URL.";
      reject(invalidRequest({ code: "request_too_large", message }, 413));
    };
    const keep = (chunk: Buffer) =>
      (bytes += chunk.length) > MAX_REQUEST_BYTES ? refuse() : void chunks.push(chunk);
    request.on("data", keep).on("error", reject);
    request.on("end", () => resolve(Buffer.concat(chunks.splice(0)).toString()));
    if (Number(request.headers["content-length"]) > MAX_REQUEST_BYTES) refuse();
  });
}
