// Pictures and files in a message: what they are, and what they may cost. Nothing is fetched or read from disk.
import { inflateSync } from "node:zlib";
import type { Part } from "../contract/messages.ts";
import { tokensInBytes } from "../contract/tokens.ts";
import { quote } from "../support/text.ts";

export type AttachmentPart = Extract<Part, { type: "image" | "file" }>;

export interface Attachment {
  /** Base64, or an address for the provider to fetch. */
  data: string | URL;
  mediaType: string;
  filename?: string;
}

/** A request that cannot be put to the model, and so was not sent. */
export class UnsendableError extends Error {
  override readonly name = "UnsendableError";
}

const SIGNATURES: [RegExp, string][] = [
  [/^.PNG\r\n/s, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^.{4}ftypavif/s, "image/avif"],
  [/^.{4}ftyphei[cx]/s, "image/heic"],
  [/^%PDF-/, "application/pdf"],
  [/^RIFF.{4}WAVE/s, "audio/wav"],
  [/^(ID3|\xff[\xfb\xf3\xf2])/, "audio/mpeg"],
];
const EXTENSIONS = new Map(
  Object.entries({
    png: "image/png",
    jpg: "image/jpeg",
    jpeg: "image/jpeg",
    gif: "image/gif",
    webp: "image/webp",
    pdf: "application/pdf",
    txt: "text/plain",
    md: "text/markdown",
    csv: "text/csv",
    wav: "audio/wav",
    mp3: "audio/mpeg",
    mp4: "video/mp4",
  }),
);

export function attachmentOf(part: AttachmentPart): Attachment {
  const given = (part.type === "image" ? part.image : part.data).trim();
  const filename = part.type === "file" ? part.filename : undefined;
  const stated = part.mediaType?.endsWith("/*") ? undefined : part.mediaType;
  if (/^https?:\/\//i.test(given) && URL.canParse(given)) {
    const url = new URL(given);
    // Some packages insist on an exact type, though the provider finds the real one as it fetches.
    const usual = part.type === "image" ? "image/jpeg" : "application/pdf";
    const mediaType = stated ?? typeByName(filename) ?? typeByName(url.pathname) ?? usual;
    return { data: url, mediaType, filename };
  }
  const { data, declared } = /^data:/i.test(given) ? openDataUrl(given) : { data: base64Of(given) };
  const found = data && typeByContent(data);
  // A path such as /etc/hostname can be base64 too, but then its bytes are of no known kind.
  const mayBePath = declared === undefined && !found && /^\/[\w/]{0,255}$/.test(given);
  if (!data || mayBePath) {
    throw new UnsendableError(
      `The ${part.type} ${quote(given, 60)} is not base64, a data URL or an http(s) URL. A path is never read.`,
    );
  }
  const mediaType = stated ?? found ?? (declared || typeByName(filename));
  if (!mediaType)
    throw new UnsendableError(`The kind of the ${part.type} is not known. Give its mediaType.`);
  return { data, mediaType, filename };
}

function openDataUrl(url: string): { data?: string; declared?: string } {
  const comma = url.indexOf(",");
  if (comma === -1) return {};
  const [declared, ...parameters] = url.slice("data:".length, comma).toLowerCase().split(";");
  const content = url.slice(comma + 1);
  if (parameters.includes("base64")) return { data: base64Of(content), declared };
  const bytes = Buffer.from(content)
    .toString("latin1")
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return { data: btoa(bytes), declared: declared || "text/plain" };
}

function base64Of(text: string): string | undefined {
  const joined = text.replace(/[\r\n]/g, "");
  return /[^A-Za-z\d+/]/.test(joined.replace(/==?$/, "")) ? undefined : joined || undefined;
}

function typeByContent(base64: string): string | undefined {
  const start = Buffer.from(base64.slice(0, 24), "base64").toString("latin1");
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}

function typeByName(name = ""): string | undefined {
  return EXTENSIONS.get(name.slice(name.lastIndexOf(".") + 1).toLowerCase());
}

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

export function isText(mediaType: string): boolean {
  return /^text\/|^application\/(json|xml|yaml)/.test(mediaType);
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
