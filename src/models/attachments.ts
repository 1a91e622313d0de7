// Pictures and files in a message. Nothing is fetched or read from disk.
import type { Message, Part } from "../contract/messages.ts";
import { mediaTypeOfBytes } from "../support/media-types.ts";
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
  const found = data && mediaTypeOfBytes(Buffer.from(data.slice(0, 16), "base64"));
  // A path such as /etc/hostname can be base64 too, but then its bytes are of no known kind.
  const mayBePath = declared === undefined && !found && /^\/[\w/]{0,255}$/.test(given);
  if (!data || mayBePath) {
    throw new UnsendableError(
      `The ${part.type} ${quote(given, 60)} is not base64, a data URL or an http(s) URL. A path is never read; on the command line, --attach sends the file that it names.`,
    );
  }
  const mediaType = stated ?? found ?? (declared || typeByName(filename));
  if (!mediaType)
    throw new UnsendableError(`The kind of the ${part.type} is not known. Give its mediaType.`);
  return { data, mediaType, filename };
}

/** Throws an `UnsendableError` for the first picture or file that no provider could be sent. */
export function requireSendable(messages: Message[]): void {
  for (const part of messages.flatMap(({ content }) =>
    typeof content === "string" ? [] : content,
  ))
    if (part.type === "image" || part.type === "file") attachmentOf(part);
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

function typeByName(name = ""): string | undefined {
  return EXTENSIONS.get(name.slice(name.lastIndexOf(".") + 1).toLowerCase());
}
