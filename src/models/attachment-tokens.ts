// What a picture or a file may cost, before any provider has counted it.
import { inflateSync } from "node:zlib";
import type { Part } from "../contract/messages.ts";
import { tokensInBytes } from "../contract/tokens.ts";
import { isText } from "../support/media-types.ts";
import { type Attachment, attachmentOf, UnsendableError } from "./attachments.ts";

/** Providers scale a picture down, and then count from about 250 to 4,800 tokens for it. */
const PICTURE_TOKENS = 5000;
/** A page is sent as its text and as a picture. */
const PAGE_TOKENS = 4000;
const UNSEEN_FILE_TOKENS = 10 * PAGE_TOKENS;
const BYTES_IN_A_PAGE = 50_000;
/** Sound at 32 kbit/s and 32 tokens a second. Video and other files come to less. */
const BYTES_IN_A_TOKEN = 125;
const MAX_INFLATED_BYTES = 32 * 2 ** 20;

/** A deliberately high estimate of a picture's or a file's input tokens. Any other part has 0. */
export function attachmentTokens(part: Part): number {
  if (part.type === "image") return PICTURE_TOKENS;
  if (part.type !== "file") return 0;
  try {
    return fileTokens(attachmentOf(part));
  } catch (error) {
    if (error instanceof UnsendableError) return 0;
    throw error;
  }
}

function fileTokens({ data, mediaType }: Attachment): number {
  if (mediaType.startsWith("image/")) return PICTURE_TOKENS;
  if (data instanceof URL) return UNSEEN_FILE_TOKENS;
  if (mediaType === "application/pdf") return pagesOf(Buffer.from(data, "base64")) * PAGE_TOKENS;
  const bytes = Buffer.byteLength(data, "base64");
  if (isText(mediaType)) return tokensInBytes(bytes);
  return Math.max(Math.ceil(bytes / BYTES_IN_A_TOKEN), PAGE_TOKENS);
}

/** Counts page objects, which newer PDFs keep in compressed streams. If none is found, goes by size. */
function pagesOf(pdf: Buffer): number {
  const countIn = (objects: string) => objects.match(/\/Type\s{0,9}\/Page(?!\w)/g)?.length ?? 0;
  const text = pdf.toString("latin1");
  let pages = countIn(text);
  let room = MAX_INFLATED_BYTES;
  for (const found of text.matchAll(/\/ObjStm\b[^]{0,300}?stream\r?\n/g)) {
    try {
      const stream = pdf.subarray(found.index + found[0].length);
      const objects = inflateSync(stream, { maxOutputLength: room });
      room -= objects.length;
      pages += countIn(objects.toString("latin1"));
    } catch {
      return Math.max(pages, Math.ceil(pdf.length / BYTES_IN_A_PAGE));
    }
  }
  return pages || Math.ceil(pdf.length / BYTES_IN_A_PAGE);
}
